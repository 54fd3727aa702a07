// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "backend_support.h"
#include "support/contract.h"

TestSuite(contract_module, .init = need_lab);
CONTRACT(contract_module, "module")

TestSuite(contract_perf, .init = unthrottle_perf);
CONTRACT(contract_perf, "perf")

TestSuite(contract_msr, .init = need_lab);
CONTRACT(contract_msr, "msr")
