// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "image.h"

#include <dlfcn.h>
#include <string.h>

#include "search.h"
#include "text.h"

void image_init(struct image *image, const char *path)
{
	image->path = must(strdup(path));
	image->name = printable(basename(path));
	image->unknown = (struct symbol){ .name = UNKNOWN_NAME, .image = image, .readable = true };
}

void image_release(void *value)
{
	struct image *image = value;

	for (size_t i = 0; i < image->symbols.count; i++)
		free(image->symbols.items[i].name);
	free(image->symbols.items);
	free(image->segments.items);
	free(image->problem);
	free(image->name);
	free(image->path);
}

void image_add_symbol(struct image *image, uint64_t start, uint64_t size, char *name,
		      enum symbol_rank rank)
{
	APPEND(image->symbols, (struct symbol){ start, start + size, name, image, rank, false });
}

/* By address, and among aliases the one that a programmer would have typed first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return ORDER(a->start, b->start);
	if ((a->rank == RANK_NAMELESS) != (b->rank == RANK_NAMELESS))
		return ORDER(b->rank, a->rank);
	if (strspn(a->name, "_") != strspn(b->name, "_"))
		return ORDER(strspn(a->name, "_"), strspn(b->name, "_"));
	return ORDER(b->rank, a->rank) ?: strcmp(a->name, b->name);
}

void image_sort_symbols(struct image *image)
{
	struct symbol *symbols = image->symbols.items, *last = NULL;
	size_t kept = 0;

	SORT(image->symbols, compare_symbols);
	for (size_t i = 0; i < image->symbols.count; i++) {
		struct symbol next = symbols[i];

		/* An alias, or a label inside a function. */
		if (last && (next.start == last->start || next.start < last->end)) {
			if (last->end < next.end)
				last->end = next.end;
			free(next.name);
			continue;
		}
		last = &symbols[kept++];
		*last = next;
	}
	image->symbols.count = kept;
}

struct symbol *image_symbol_at(struct image *image, uint64_t address)
{
	size_t below = COUNT_UP_TO(image->symbols, address);
	struct symbol *symbol;

	if (!below)
		return &image->unknown;
	symbol = &image->symbols.items[below - 1];
	return symbol->end == symbol->start || address < symbol->end ? symbol : &image->unknown;
}

/* NULL unless it is a C++ name. The C++ library loads only then, so other runs start faster. */
static char *demangled(const char *name)
{
	static char *(*demangle)(const char *name, char *buffer, size_t *length, int *status);

	if (strncmp(name, "_Z", 2) != 0)
		return NULL;
	if (!demangle) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
	}
	return demangle ? demangle(name, NULL, NULL, NULL) : NULL;
}

const char *symbol_name(struct symbol *symbol)
{
	if (!symbol->readable) {
		char *raw = symbol->name, *plain = demangled(raw);

		symbol->name = printable(plain ?: raw);
		symbol->readable = true;
		free(plain);
		free(raw);
	}
	return symbol->name;
}

bool build_ids_agree(const struct build_id *a, const struct build_id *b)
{
	return !a->size || !b->size || !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = size < sizeof(id.bytes) ? size : sizeof(id.bytes) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}
