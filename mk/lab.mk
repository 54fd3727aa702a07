# SPDX-License-Identifier: MIT OR GPL-2.0-only
# The commands that use the lab. Each installs what it needs before anything is compiled.

.PHONY: demo check check-full guest-programs

demo:
	@tests/lab/demo

check check-full:
	@scripts/install-packages build lab test
	@tests/check $(if $(filter check-full,$@),--full)

# What tests/check needs inside a guest, which may be a 32-bit one.
test-programs: guest-programs
.SECONDEXPANSION:
guest-programs: examples $$(WORKLOADS) $(addprefix $(BUILD)/tests/,guest lab lab-loop)

# The lab's own tests use nothing of the product.
$(BUILD)/tests/lab: $(call objects,$(wildcard tests/lab/judge/*.c))
	@mkdir -p $(@D)
	$(call say,LD) $(LINK) -o $@ $^ -lcriterion

$(BUILD)/tests/lab-loop: tests/lab/judge/loop.S
	@mkdir -p $(@D)
	$(call say,AS) $(LINK) -nostdlib -static -no-pie -o $@ $<
