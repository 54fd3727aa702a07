# SPDX-License-Identifier: MIT OR GPL-2.0-only
# `make fuzz` runs each parser under libFuzzer for FUZZ_SECONDS; `make fuzz-json` runs one.

FUZZ_SECONDS ?= 10
FUZZ_CC ?= clang
FUZZERS := $(notdir $(wildcard tests/fuzz/seeds/*))
FUZZ_CFLAGS := -std=gnu11 -pthread -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: fuzz
fuzz: $(addprefix fuzz-,$(FUZZERS))

$(BUILD)/fuzz/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC) $(FUZZ_CC) $(PROJECT_CPPFLAGS) -Ilib $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link \
		-MMD -MP -c -o $@ $<

$(addprefix $(BUILD)/fuzz/,$(FUZZERS)): $(BUILD)/fuzz/%: $(BUILD)/fuzz/obj/tests/fuzz/%.o \
	$(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(LIB_SOURCES))
	$(call say,LD) $(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIB_LIBS)

# The text parsers share one entry point.
$(addprefix $(BUILD)/fuzz/,$(filter-out perf_data,$(FUZZERS))): $(BUILD)/fuzz/obj/tests/fuzz/fuzz.o

# What it learns stays in the corpus for the next run, and a finding is saved beside that.
fuzz-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=4200 -timeout=60 -verbosity=0 -print_final_stats=1 \
		-dict=tests/fuzz/words -artifact_prefix=$<- $<.corpus tests/fuzz/seeds/$*

# What the fuzz target for recordings needs besides the library.
$(BUILD)/fuzz/perf_data: PROJECT_CPPFLAGS += -Itools
$(BUILD)/fuzz/perf_data: LIB_LIBS += $(TOOL_LIBS)
$(BUILD)/fuzz/perf_data: $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(call sources,tools/profile) \
	$(addprefix tools/,alloc.c table.c text.c to_json.c tool.c))
