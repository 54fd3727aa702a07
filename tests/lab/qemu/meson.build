# SPDX-License-Identifier: GPL-2.0-only
i386_softmmu_ss.add(files(
  'amd.c', 'calls.c', 'counting.c', 'cpu.c', 'intel.c', 'intel-events.c', 'machines.c',
  'netburst.c', 'netburst-events.c', 'rates.c', 'retire.c', 'snapshot.c',
))
