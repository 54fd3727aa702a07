/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A program, library, kernel or module that samples fall in, and its functions. */
#ifndef TOOL_IMAGE_H
#define TOOL_IMAGE_H

#include "perf_data.h"
#include "table.h"

#define UNKNOWN_NAME "[unknown]"

/* Of two names for one address, the higher rank is shown. */
enum symbol_rank {
	RANK_NAMELESS,
	RANK_LOCAL,
	RANK_WEAK,
	RANK_GLOBAL
};

struct symbol {
	uint64_t start, end; /* end == start: up to the next symbol */
	char *name;
	struct image *image;
	enum symbol_rank rank;
	bool readable; /* the name is demangled and printable */
};

struct segment {
	uint64_t offset, size, address;
};

struct image {
	char *path;
	char *name; /* short and printable */
	struct build_id build_id;
	bool kernel, loaded;
	char *problem; /* why it has no symbols, or NULL */
	ARRAY(struct segment) segments;
	ARRAY(struct symbol) symbols;
	struct symbol unknown; /* stands for all addresses that no symbol covers */
};

void image_init(struct image *image, const char *path);
void image_release(void *value);

/* Takes over the name. */
void image_add_symbol(struct image *image, uint64_t start, uint64_t size, char *name,
		      enum symbol_rank rank);
/* Call once all are added. */
void image_sort_symbols(struct image *image);
struct symbol *image_symbol_at(struct image *image, uint64_t address);

const char *symbol_name(struct symbol *symbol);

/* False only if both are known and differ. */
bool build_ids_agree(const struct build_id *a, const struct build_id *b);
struct build_id build_id_from(const void *bytes, size_t size);

#endif
