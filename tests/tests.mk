# Unit tests are cmocka programs that mirror the source tree. Command and live tests use pytest.

# "a|b" is the first of those that the distribution has.
TEST_PACKAGES := libcmocka-dev python3-pytest python3-pytest-timeout python3-pytest-xdist \
	python3-jsonschema clang rustc libomp-dev dwz binutils-aarch64-linux-gnu libc6-dbg libjemalloc2 \
	git dpkg-dev tmux zsh golang-go chromium \
	pigz xz-utils stress-ng sysbench 'linux-perf|linux-tools-generic' \
	'libtcmalloc-minimal4|libtcmalloc-minimal4t64' 'libmimalloc2.0|libmimalloc3' \
	libclang-rt-dev xfsprogs cmake cargo patch gfortran default-jdk-headless nodejs

UNIT_SOURCES := $(sort $(shell find tests/unit -name '*_test.c'))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
SUPPORT_LIBRARY := $(BUILD)/libsupport.a
# Programs that write recordings for the command tests and the benchmarks.
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SCRIPT = C2C_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/support $(PYTHON)
PYTEST = C2C_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -c tests/pytest.ini
# For tests that need no idle CPU.
PARALLEL_PYTEST = $(PYTEST) -n auto --maxprocesses 8

.PHONY: accuracy estimates bench test test-unit test-cli test-live test-sanitized test-programs

# The live tests come last even under -j, because they need the CPUs to themselves.
test: ## run the unit, command and live tests, the first two also under ASan and UBSan
	$(MAKE) --output-sync=recurse test-sanitized test-unit test-cli
	$(MAKE) test-live

test-programs: $(BUILD)/c2c $(UNIT_TESTS) $(TEST_TOOLS)

test-unit: $(UNIT_TESTS)
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

test-cli: $(BUILD)/c2c $(TEST_TOOLS)
	$(PARALLEL_PYTEST) tests/cli

test-live: $(BUILD)/c2c $(TEST_TOOLS)
	$(PYTEST) tests/live

# With clang, because gcc's UBSan overlooks arithmetic on null pointers.
test-sanitized:
	$(MAKE) CC=clang BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)' \
		test-unit test-cli

accuracy: $(BUILD)/c2c ## count detections by gain, false alarms and right confidences
	$(SCRIPT) tests/accuracy/accuracy.py $(ACCURACY_FLAGS)

estimates: $(BUILD)/c2c ## count how often the range of --estimate holds the measured gain
	$(SCRIPT) tests/accuracy/estimates.py

bench: $(BUILD)/c2c $(TEST_TOOLS) ## measure speed and overhead, each beside a peer
	@c2c/dist/install-packages postgresql redis-tools libleveldb-dev
	@for script in tests/bench/*.py; do $(SCRIPT) $$script || exit; done

$(SUPPORT_LIBRARY): $(SUPPORT_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(UNIT_TESTS) $(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT_LIBRARY) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka
