# Unit tests are cmocka programs that mirror the source tree. Command and live tests use pytest.

UNIT_SOURCES := $(sort $(shell find tests/unit -name '*_test.c'))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
SUPPORT_LIBRARY := $(BUILD)/libsupport.a
# Programs that write recordings for the command tests and the benchmarks.
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
PYTEST = C2C_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -c tests/pytest.ini

.PHONY: test test-unit test-cli test-live test-sanitized test-programs

# One after the other even under -j, because a live test needs the CPUs to itself.
test: ## run the unit, command and live tests, the first two also under ASan and UBSan
	$(MAKE) test-unit test-cli
	$(MAKE) test-sanitized
	$(MAKE) test-live

test-programs: $(BUILD)/c2c $(UNIT_TESTS) $(TEST_TOOLS)

test-unit: $(UNIT_TESTS)
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

test-cli: $(BUILD)/c2c $(TEST_TOOLS)
	$(PYTEST) tests/cli

test-live: $(BUILD)/c2c $(TEST_TOOLS)
	$(PYTEST) tests/live

test-sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)' test-unit test-cli

$(SUPPORT_LIBRARY): $(SUPPORT_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(UNIT_TESTS) $(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT_LIBRARY) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka
