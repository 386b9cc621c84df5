# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target, built with ASan and UBSan. Its corpus grows in
# $(BUILD)/fuzz/corpus/NAME and is seeded from tests/fuzz/seeds/NAME, if that exists. An input that
# fails is saved in $(BUILD)/fuzz.

FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_BUILD := $(BUILD)/fuzz

.PHONY: fuzz fuzz-programs

fuzz: fuzz-programs ## run each of FUZZ_TARGETS for FUZZ_SECONDS
	@set -e; for name in $(FUZZ_TARGETS); do \
		mkdir -p $(FUZZ_BUILD)/corpus/$$name; \
		$(FUZZ_BUILD)/tests/fuzz/$${name}_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
			-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$$name- $(FUZZ_FLAGS) \
			$(FUZZ_BUILD)/corpus/$$name $$(ls -d tests/fuzz/seeds/$$name 2>/dev/null); \
	done

fuzz-programs:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g' \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/tests/fuzz/%_fuzz)

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(BUILD)/libsupport.a $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka
