# Everything is written below $(BUILD). `make help` lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# The distribution's Python, which is the one that `make setup` installs modules for.
PYTHON ?= /usr/bin/python3

VERSION := $(shell sed -n 's/.*C2C_VERSION "\(.*\)"/\1/p' common/base/version.h)
PKG_LIBS := libdw libelf libtraceevent libzstd jansson ncursesw numa zlib

# pkg-config runs on first use, which in `make setup demo` is after the libraries are installed.
# Their headers count as system headers, so that their warnings are not ours.
LIB_CPPFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PKG_LIBS)))
LIBS = $(shell $(PKG_CONFIG) --libs $(PKG_LIBS)) -lZydis -liberty -lm -pthread
BASE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -DBUILD_DIR='"$(BUILD)"' \
	-Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) $(LIB_CPPFLAGS) $(CPPFLAGS)

BUILD_PACKAGES := build-essential pkg-config libelf-dev libdw-dev libnuma-dev libtraceevent-dev \
	libzydis-dev libzycore-dev libiberty-dev libzstd-dev zlib1g-dev libjansson-dev libncurses-dev scdoc

PRELOAD_SOURCES := $(wildcard common/record/preload/*.c)
ALIGNER_SOURCE := c2c/fix/preload/aligner.c
SOURCES := $(filter-out $(PRELOAD_SOURCES) $(ALIGNER_SOURCE),$(sort $(shell find c2c mem common -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/common/record/probe/line_probe.o
MAIN_OBJECT := $(BUILD)/obj/c2c/main.o
LIBRARY := $(BUILD)/libc2c.a

.PHONY: all setup demo clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/c2c ## build the program

$(BUILD)/c2c: $(MAIN_OBJECT) $(LIBRARY)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS)

$(LIBRARY): $(filter-out $(MAIN_OBJECT),$(OBJECTS))
	@rm -f $@
	@$(AR) rcs $@ $^

# Names the packages, where the compiler would only name a header.
$(BUILD)/libraries-found:
	@mkdir -p $(@D)
	@$(PKG_CONFIG) --print-errors --exists $(PKG_LIBS) && \
		echo '#include <Zydis/Zydis.h>' | $(CC) $(CPPFLAGS) -E - >/dev/null || \
		{ echo 'Run `make setup`, which installs: $(BUILD_PACKAGES)' >&2; exit 1; }
	@touch $@

$(BUILD)/obj/%.o: %.c | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

# The preloaded library runs inside other programs, so it is never built with a sanitizer.
$(PRELOAD_OBJECTS): override SANITIZE := -fPIC -fvisibility=hidden -fno-builtin -fno-lto \
	-fasynchronous-unwind-tables -fno-omit-frame-pointer -U_FORTIFY_SOURCE
# It edits its own symbol table, which must be apart from its code and have a length.
$(BUILD)/libc2c-preload.so: $(PRELOAD_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -Wl,--as-needed \
		-Wl,-z,separate-code -Wl,--hash-style=both -o $@ $^ -pthread

$(BUILD)/libc2c-aligner.so: $(ALIGNER_SOURCE) c2c/fix/preload/aligner.h | $(BUILD)/libraries-found
	$(CC) $(BASE_FLAGS) $(CFLAGS) -fPIC -fno-builtin $(LDFLAGS) -shared -o $@ $< -ldl

# Files that EMBED() builds into the program.
$(BUILD)/obj/common/record/channel/library_file.o: $(BUILD)/libc2c-preload.so
$(BUILD)/obj/c2c/fix/heap_trial.o: $(BUILD)/libc2c-aligner.so
$(filter $(BUILD)/obj/c2c/view/html/%,$(OBJECTS)): $(wildcard c2c/view/html/*.css c2c/view/html/*.js)

demo: $(BUILD)/c2c ## find the false sharing in a sample program, patch it and measure the gain
	cd docs/examples && $(abspath $(BUILD))/c2c fix --root . \
		--build '$(CC) -O2 -g -pthread logstats.c -o logstats' -- ./logstats

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(MAKEFILE_LIST) | sort | expand -t 14

clean: ## remove everything that was built
	rm -rf $(BUILD)

# `make setup demo` needs only what builds c2c. Other uses get the tests' packages too.
OTHER_GOALS := $(or $(filter-out setup,$(MAKECMDGOALS)),test)
PACKAGES = $(BUILD_PACKAGES) $(if $(filter-out all demo install,$(OTHER_GOALS)),$(TEST_PACKAGES))

setup: ## install the packages, on Debian or Ubuntu
	@c2c/dist/install-packages $(PACKAGES)

include $(wildcard c2c/dist/*.mk tests/*.mk tests/*/*.mk)

# So that `make -j setup GOAL` waits for the packages. Every goal starts at one of these.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
$(BUILD)/libraries-found $(BUILD)/logstats $(MAN_PAGES): | setup
test test-sanitized fuzz-programs guest-packages: | setup
endif

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
