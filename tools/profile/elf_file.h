/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What programs and libraries say about themselves, through libdw and libelf. */
#ifndef TOOL_ELF_FILE_H
#define TOOL_ELF_FILE_H

#include "image.h"

/* Unknown if the file cannot be read or has none. */
struct build_id file_build_id(const char *path);

/* Loads segments and symbols, from separate debug files too, or else sets the image's problem. */
void load_elf_symbols(struct image *image);

struct symbol *symbol_at_file_offset(struct image *image, uint64_t offset);

#endif
