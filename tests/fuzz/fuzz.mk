# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target, built with ASan and UBSan. Its corpus grows in
# $(BUILD)/fuzz/corpus/NAME and is seeded from tests/fuzz/seeds/NAME, if that exists. An input that
# fails is saved in $(BUILD)/fuzz.

FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_BUILD := $(BUILD)/fuzz
# Its inputs are short scripts. They cover so much that the entropic schedule would take a third of
# the time.
ANALYSIS_FLAGS := -max_len=256 -len_control=0 -entropic=0

.PHONY: fuzz fuzz-programs

fuzz: fuzz-programs ## run each of FUZZ_TARGETS for FUZZ_SECONDS
	@set -e; for name in $(FUZZ_TARGETS); do \
		mkdir -p $(FUZZ_BUILD)/corpus/$$name; \
		$(FUZZ_BUILD)/tests/fuzz/$${name}_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
			-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$$name- $(FUZZ_FLAGS) \
			$$([ $$name != analysis ] || echo $(ANALYSIS_FLAGS)) \
			$(FUZZ_BUILD)/corpus/$$name $$(ls -d tests/fuzz/seeds/$$name 2>/dev/null); \
	done

fuzz-programs:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -g' \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/tests/fuzz/%_fuzz)

# Tracing comparisons helps only with parsers, and elsewhere takes over a third of the time.
ifneq ($(findstring fuzzer,$(SANITIZE)),)
UNTRACED := c2c mem common/base common/resolve common/ui tests/support
$(foreach folder,$(UNTRACED),$(BUILD)/obj/$(folder)/%.o): \
	override SANITIZE += -fno-sanitize-coverage=trace-cmp
endif

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(BUILD)/libsupport.a $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

# The program that analysis_fuzz makes up recordings of.
SPECIMENS := $(foreach variant,whole stripped,$(BUILD)/tests/fuzz/$(variant)/every_object)
$(BUILD)/tests/fuzz/analysis_fuzz: | $(SPECIMENS)
$(SPECIMENS): SPECIMEN_FLAGS = -O2 -fcf-protection=none -Wl,--build-id \
	$(if $(findstring /stripped/,$@),-s,-g)
$(SPECIMENS): tests/programs/every_object.c tests/programs/every_object.h
	@mkdir -p $(@D)
	cc $(SPECIMEN_FLAGS) -DLIBRARY -shared -fPIC -o $(@D)/libobjects.so $<
	cc $(SPECIMEN_FLAGS) -o $@ $< -L$(@D) -lobjects -Wl,-rpath,'$$ORIGIN'
