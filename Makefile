# Everything is written below $(BUILD). `make help` lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# The distribution's Python, which is the one that `make setup` installs modules for.
PYTHON ?= /usr/bin/python3

VERSION := $(shell sed -n 's/.*C2C_VERSION "\(.*\)"/\1/p' common/base/version.h)
PKG_LIBS := libdw libelf libtraceevent libzstd jansson ncursesw numa zlib

# Library headers count as system headers, so that their warnings are not ours.
LIB_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PKG_LIBS) 2>/dev/null))
LIBS := $(shell $(PKG_CONFIG) --libs $(PKG_LIBS) 2>/dev/null) -lZydis -liberty -lm -pthread
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -DBUILD_DIR='"$(BUILD)"' \
	-Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) $(LIB_CPPFLAGS) $(CPPFLAGS)

PRELOAD_SOURCES := $(wildcard common/record/preload/*.c)
SOURCES := $(filter-out $(PRELOAD_SOURCES),$(sort $(shell find c2c mem common -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%.c=$(BUILD)/obj/%.o)
ENTRY_OBJECTS := $(filter $(BUILD)/obj/c2c/main.o $(BUILD)/obj/c2c/cmd/% $(BUILD)/obj/mem/%,$(OBJECTS))
LIBRARY := $(BUILD)/libc2c.a

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/c2c ## build the program

$(BUILD)/c2c: $(ENTRY_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS)

$(LIBRARY): $(filter-out $(BUILD)/obj/c2c/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

# The preloaded library runs inside other programs, so it is never built with a sanitizer.
$(PRELOAD_OBJECTS): override SANITIZE := -fPIC -fvisibility=hidden -fno-builtin -fno-lto \
	-fasynchronous-unwind-tables -fno-omit-frame-pointer -U_FORTIFY_SOURCE
$(BUILD)/libc2c-preload.so: $(PRELOAD_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -Wl,--as-needed -o $@ $^ -pthread

# Files that EMBED() builds into the program.
$(BUILD)/obj/common/record/preload_image.o: $(BUILD)/libc2c-preload.so
$(filter $(BUILD)/obj/c2c/view/html/%,$(OBJECTS)): $(wildcard c2c/view/html/*.css c2c/view/html/*.js)

clean: ## remove everything that was built
	rm -rf $(BUILD)

include $(wildcard c2c/dist/*.mk tests/*.mk tests/*/*.mk)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
