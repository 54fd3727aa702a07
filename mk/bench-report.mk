# SPDX-License-Identifier: MIT OR GPL-2.0-only
# `make bench-report` times rawpmc report against perf report. It needs no PMU.

.PHONY: bench-report
bench-report: $(BUILD)/bench/report $(BUILD)/rawpmc
	$^ $(BUILD)/bench/report.data

$(BUILD)/bench/report: $(call objects,tests/bench/report.c $(filter-out tools/main.c,$(TOOL_SOURCES))) \
		$(BUILD)/librawpmc.a
	@mkdir -p $(@D)
	$(call say,LD) $(LINK) -o $@ $^ $(LIB_LIBS) $(TOOL_LIBS)
