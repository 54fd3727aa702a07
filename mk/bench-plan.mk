# SPDX-License-Identifier: MIT OR GPL-2.0-only
# `make bench-plan` measures planning and the loading of event lists. It needs valgrind.

.PHONY: bench-plan
bench-plan: $(BUILD)/tests/bench/plan $(BUILD)/rawpmc
	@tests/bench/plan.sh $(BUILD)

$(BUILD)/tests/bench/plan: $(call objects,tests/bench/plan.c) $(BUILD)/librawpmc.a
	@mkdir -p $(@D)
	$(call say,LD) $(LINK) -o $@ $^ $(LIB_LIBS)
