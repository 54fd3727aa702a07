/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The steps of opening a PMU. */
#ifndef LIB_PMU_MODEL_H
#define LIB_PMU_MODEL_H

#include "family/family.h"

/* From the CPU's identity and RAWPMC_PMU_SMT, sets the family, models and their usual geometry. */
void pmu_adopt_model(struct rawpmc_pmu *pmu, const struct model *model);

/* Each fills in the identity, and adopts a model. */
void pmu_describe_host(struct rawpmc_pmu *pmu);
int pmu_describe_named(struct rawpmc_pmu *pmu, const char *cpu, struct rawpmc_error *err);

#endif
