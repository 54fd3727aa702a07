# SPDX-License-Identifier: MIT OR GPL-2.0-only
# The programs that tests/check runs, and the examples.

SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
TEST_CPPFLAGS := -Ilib -Ikmod -Itools -Itests
TEST_LIBS := -lcriterion $(LIB_LIBS) $(TOOL_LIBS)

# Unit tests reach inside the library, the tool and the module's register checks.
SUPPORT_SOURCES := $(call sources,tests/support)
UNIT_SOURCES := $(call sources,tests/unit kmod/family) $(SUPPORT_SOURCES) $(LIB_SOURCES) \
	$(filter-out tools/main.c,$(TOOL_SOURCES))
USER_SUPPORT := $(call objects,$(SUPPORT_SOURCES) $(call sources,tests/docs)) $(BUILD)/librawpmc.a
EXAMPLES := $(patsubst docs/%.c,$(BUILD)/%,$(wildcard docs/examples/*.c))
WORKLOADS := $(addprefix $(BUILD)/,$(basename $(wildcard tests/programs/*.[cS])))
SUITES := unit unit-sanitized cli guest

.PHONY: test-programs examples
test-programs: all examples $(WORKLOADS) $(addprefix $(BUILD)/tests/,$(SUITES))
examples: $(EXAMPLES)

$(BUILD)/obj/tests/%.o $(BUILD)/obj/kmod/%.o: PROJECT_CFLAGS += $(TEST_CPPFLAGS)

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) $(TEST_CPPFLAGS) $(SANITIZE) -c -o $@ $<

$(BUILD)/tests/unit: $(call objects,$(UNIT_SOURCES))
$(BUILD)/tests/cli: $(call objects,$(call sources,tests/cli)) $(USER_SUPPORT)
$(BUILD)/tests/guest: $(call objects,$(call sources,tests/guest)) $(USER_SUPPORT)

$(addprefix $(BUILD)/tests/,unit cli guest):
	@mkdir -p $(@D)
	$(call say,LD) $(LINK) -o $@ $^ -lcriterion $(LIB_LIBS) $(if $(filter %unit,$@),$(TOOL_LIBS))

$(BUILD)/tests/unit-sanitized: $(patsubst %.c,$(BUILD)/sanitized/%.o,$(UNIT_SOURCES))
	@mkdir -p $(@D)
	$(call say,LD) $(LINK) $(SANITIZE) -o $@ $^ $(TEST_LIBS)

# Built as a user's program is, against the shared library.
LINK_AS_USER = $(COMPILE) $(LDFLAGS) -fno-omit-frame-pointer -o $@ $< -L$(BUILD) \
	-Wl,--as-needed,-rpath,'$$ORIGIN/$(1)' -lrawpmc

$(BUILD)/examples/%: docs/examples/%.c $(BUILD)/librawpmc.so
	@mkdir -p $(@D)
	$(call say,CC) $(call LINK_AS_USER,..)

$(BUILD)/tests/programs/%: tests/programs/%.c $(BUILD)/librawpmc.so
	@mkdir -p $(@D)
	$(call say,CC) $(call LINK_AS_USER,../..) -Itests

# No C library, so that every instruction is one that the source shows.
$(BUILD)/tests/programs/%: tests/programs/%.S
	@mkdir -p $(@D)
	$(call say,AS) $(LINK) -nostdlib -static -o $@ $<

# The public headers, as users' other compilers and options meet them.
DIALECT_c0 := $(CC) -std=c11 -O0
DIALECT_intel3 := $(CC) -std=c99 -O3 -masm=intel
DIALECT_cxx2 := $(CXX) -x c++ -std=c++11 -O2

test-programs: $(addprefix $(BUILD)/tests/region-,c0 intel3 cxx2)

$(BUILD)/tests/region-%: tests/dialects/region.c $(BUILD)/librawpmc.so
	@mkdir -p $(@D)
	$(call say,CC) $(DIALECT_$*) -pedantic -Wall -Wextra -Werror -Iinclude -o $@ $< -L$(BUILD) \
		-Wl,-rpath,'$$ORIGIN/..' -lrawpmc
