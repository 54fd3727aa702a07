/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the library asks of a CPU family. */
#ifndef LIB_FAMILY_FAMILY_H
#define LIB_FAMILY_FAMILY_H

#include "event/request.h"
#include "set.h"

#define INTEL "GenuineIntel"
#define AMD   "AuthenticAMD"

struct design;

#define MODEL_SMT     0x1  /* named for planning, it runs two threads a core */
#define MODEL_DOUBLES 0x2  /* with one thread a core, it has twice the general counters */
#define MODEL_GUESS   0x4  /* stands for any CPU of the family that no other row names */
#define MODEL_PARTLY  0x8  /* its geometry is known, but not its events */
#define MODEL_EARLY   0x10 /* only its steppings before LATE_STEPPING */

#define LATE_STEPPING 5

/* The geometry serves when planning for it by name. On this machine CPUID decides. */
struct model {
	const char *name;
	const char *pfm; /* libpfm4's table of names, or NULL */
	uint8_t cpu_family;
	struct {
		uint8_t first, last;
	} models[7]; /* the first is the one that its name means; a last of 0 means first alone */
	uint8_t version, general, fixed, width;
	uint8_t flags;
	const struct design *design;   /* the family's own */
	const struct model *efficient; /* a hybrid CPU's second core type */
};

#define MAX_WAYS 96

/* An event on one core type, which its values have at index 0. */
struct encoding {
	struct way ways[MAX_WAYS];
	unsigned int nr_ways;
	uint32_t traits, tags_made, tags_read;
	bool whole_core;
	bool cannot_sample;
	const char *note;
};

struct encode_job {
	const struct rawpmc_pmu *pmu;
	unsigned int type;
	uint32_t modes;
	uint64_t pebs_enable, pebs_matrix_vert; /* the set's */
	struct request *request;		/* gains the attributes that were filled in */
	struct encoding *out;
	struct rawpmc_error *err;
	bool quiet; /* an unknown name needs no suggestions */
};

/* Appends a way with no claims, on those of the counters that exist. NULL if none does. */
struct way *add_way(const struct encode_job *job, uint64_t counters, uint64_t control);

struct name {
	const char *event, *mask; /* mask may be NULL */
	const char *description;
	uint32_t source;
};

/* Writes EVENT or EVENT.MASK into MAX_NAME bytes. */
void join_name(const struct name *name, char *whole);

/* Returns 0 to go on. */
typedef int name_fn(const struct name *name, void *opaque);

struct field {
	const char *name;
	uint8_t shift, width;
};

enum {
	GLOBAL_ENABLE,
	GLOBAL_STATUS,
	FIXED_CONTROL
};

struct msr {
	uint32_t address;
	enum rawpmc_register_role role;
	unsigned int number;
	const char *name;
	int suffix;		    /* follows the name, unless negative */
	const struct field *fields; /* ends with no name; NULL for a plain number */
};

struct register_list {
	struct msr msrs[128];
	size_t count;
};

static inline void add_register(struct register_list *list, struct msr msr)
{
	list->msrs[list->count++] = msr;
}

void list_registers(const struct rawpmc_pmu *pmu, unsigned int type, struct register_list *list);
const struct msr *find_register(const struct register_list *list, enum rawpmc_register_role role,
				unsigned int number);
void name_register(const struct msr *msr, char *name, size_t size);

/* Does nothing if the PMU has no such register. */
struct writer;
void write_register(struct writer *writer, enum rawpmc_register_role role, unsigned int number,
		    uint64_t value);

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

/* Of the CPU that the caller is on. All zero for a leaf that it lacks. */
struct cpuid read_cpuid(uint32_t leaf, uint32_t subleaf);

struct family {
	enum rawpmc_family id;
	const char *name, *vendor, *manual;
	const struct model *models; /* ends with no name */
	uint64_t attributes;
	/* Whether CPUs of this vendor, family and model may have its kind of PMU. */
	bool (*covers)(const struct rawpmc_pmu_info *cpu);
	/* Optional: corrects a core type's geometry from CPUID. False if there is no PMU. */
	bool (*probe)(struct rawpmc_pmu *pmu, unsigned int type);
	/* Optional: fills in what follows from the model and the geometry. */
	void (*complete)(struct rawpmc_pmu *pmu);
	/* The RAWPMC_MODE_* that raw values ask for. */
	uint32_t (*raw_modes)(const struct request *request);
	/* The attribute that holds the value of a raw event's auxiliary register. */
	enum attribute aux_attribute;
	int (*encode)(const struct encode_job *job);
	int (*walk_names)(const struct rawpmc_pmu *pmu, name_fn *callback, void *opaque,
			  struct rawpmc_error *err);
	void (*list_registers)(const struct rawpmc_pmu *pmu, unsigned int type,
			       struct register_list *list);
	/* The last writes of a pass, which start its counters. */
	void (*start)(struct writer *writer, const struct pass *pass, unsigned int type);
	/* With RAWPMC_PMU_SHARED_CORE: makes a slot count both siblings. */
	void (*count_whole_core)(struct rawpmc_slot *slot);
	/* Likewise: moves a slot from the first sibling's registers to the second's. */
	void (*mirror)(struct rawpmc_slot *slot);
	/* In a control register: the bits that let its counter run, and the one a wrap sets. */
	uint64_t enable_bits, overflow_flag;
	/* From a general counter's address to the one that writes all its bits, if they differ. */
	uint32_t full_width_offset;
	const char *perf_fault; /* why Linux's own driver cannot be trusted, or NULL */
};

extern const struct family intel_family, amd_family, netburst_family, p6_family;

/* The errno of a name that is right as far as it goes, but needs a unit mask. */
#define NEEDS_MASK ENODATA

/* The error for a preset that the CPU lacks. */
int refuse_preset(const struct encode_job *job);

/* The error for a name that nothing knows, with the nearest that are known. */
int refuse_name(const struct encode_job *job, int offset);

#endif
