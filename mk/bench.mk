# SPDX-License-Identifier: MIT OR GPL-2.0-only
# `make bench` compares our costs with perf_event's and PAPI's, in the lab.

BENCH_CPU ?= skylake
BENCH_KERNEL ?= 6.1
COST := $(BUILD)/tests/bench/cost

.PHONY: bench

# Linux's own Pentium 4 driver miscounts without that option (see docs/lab.md), and PAPI refuses
# even root at Debian's perf_event_paranoid.
bench:
	@scripts/install-packages build lab bench
	@$(MAKE) -s --no-print-directory $(COST)
	@tests/lab/run --cpu $(BENCH_CPU) --kernel $(BENCH_KERNEL) --exact --share $(BUILD) \
		$(if $(filter prescott%,$(BENCH_CPU)),--drop-second-write) -- sh -c \
		'echo 2 >/proc/sys/kernel/perf_event_paranoid && tests/bench/cost bench.json'

# Against the shared libraries, ours and PAPI's alike.
$(COST): $(call objects,$(wildcard tests/bench/cost*.c) tests/support/loop.c) $(BUILD)/librawpmc.so
	@mkdir -p $(@D)
	$(call say,LD) $(LINK) -o $@ $(filter %.o,$^) -L$(BUILD) -Wl,-rpath,'$$ORIGIN/../..',-z,now \
		-lrawpmc -lpapi -ljansson -lm
