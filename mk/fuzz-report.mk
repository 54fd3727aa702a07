# SPDX-License-Identifier: MIT OR GPL-2.0-only
# What the fuzz target for recordings needs besides the library.

$(BUILD)/fuzz/perf_data: PROJECT_CPPFLAGS += -Itools
$(BUILD)/fuzz/perf_data: LIB_LIBS += $(TOOL_LIBS)
$(BUILD)/fuzz/perf_data: $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(call sources,tools/profile) \
	$(addprefix tools/,alloc.c table.c text.c to_json.c tool.c))
