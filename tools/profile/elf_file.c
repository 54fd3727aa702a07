// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cursor.h"

/* A recording may name anything, and opening a device or a FIFO has effects. */
static int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = ENOEXEC;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static struct build_id elf_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return size > 0 ? build_id_from(bytes, size) : (struct build_id){ 0 };
}

struct build_id file_build_id(const char *path)
{
	struct build_id id = { 0 };
	int fd = open_regular(path);
	Elf *elf;

	if (fd < 0)
		return id;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf)
		id = elf_build_id(elf);
	elf_end(elf);
	close(fd);
	return id;
}

/*
 * A stripped file still lists where its functions start, for unwinding (.eh_frame_hdr in the
 * Linux Standard Base). Each is named by that address.
 */
static void add_nameless_functions(struct image *image, Elf *elf, const GElf_Phdr *header)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	Elf_Data *data =
		elf_getdata_rawchunk(elf, (int64_t)header->p_offset, header->p_filesz, ELF_T_BYTE);
	struct cursor cursor = { .at = data ? data->d_buf : NULL, .left = data ? data->d_size : 0 };
	uint8_t encodings[sizeof(usual)];

	take_into(&cursor, encodings, sizeof(encodings));
	if (memcmp(encodings, usual, sizeof(usual)) != 0)
		return;
	take_u32(&cursor); /* where .eh_frame is */
	for (uint32_t left = take_u32(&cursor); left && cursor.left >= 8; left--) {
		uint64_t start = header->p_vaddr + (int32_t)take_u32(&cursor);

		take_u32(&cursor); /* where its unwinding rules are */
		image_add_symbol(image, start, 0, formatted("%s+0x%" PRIx64, image->name, start),
				 RANK_NAMELESS);
	}
}

static void add_segments(struct image *image, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD)
			APPEND(image->segments, (struct segment){ header.p_offset, header.p_filesz,
								  header.p_vaddr });
		else if (header.p_type == PT_GNU_EH_FRAME)
			add_nameless_functions(image, elf, &header);
	}
}

static enum symbol_rank rank_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return RANK_LOCAL;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? RANK_WEAK : RANK_GLOBAL;
}

static void add_symbols(struct image *image, Dwfl_Module *module)
{
	int count = dwfl_module_getsymtab(module);

	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
		int type;

		if (!name || !*name || section == SHN_UNDEF || section == SHN_ABS ||
		    section == (GElf_Word)-1)
			continue;
		/* Labels in assembly have no type. A version follows the '@'. */
		type = GELF_ST_TYPE(symbol.st_info);
		if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE)
			image_add_symbol(image, address, symbol.st_size,
					 must(strndup(name, strcspn(name, "@"))), rank_of(&symbol));
	}
}

static void load_module(struct image *image, Dwfl_Module *module)
{
	GElf_Addr bias;
	Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;
	struct build_id id;

	if (!elf) {
		image->problem = formatted("%s", dwfl_errmsg(-1));
		return;
	}
	id = elf_build_id(elf);
	if (!build_ids_agree(&id, &image->build_id)) {
		image->problem = formatted("it has changed since the recording");
		return;
	}
	add_segments(image, elf);
	add_symbols(image, module);
	image_sort_symbols(image);
}

void load_elf_symbols(struct image *image)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	int fd = open_regular(image->path);
	Dwfl_Module *module;
	Dwfl *dwfl;

	if (fd < 0) {
		image->problem = formatted("%s", strerror(errno));
		return;
	}
	/* At base 0, symbols have the addresses that the file gives them. */
	dwfl = must(dwfl_begin(&callbacks));
	module = dwfl_report_elf(dwfl, image->name, image->path, fd, 0, true);
	if (!module)
		close(fd);
	load_module(image, module);
	dwfl_end(dwfl);
}

struct symbol *symbol_at_file_offset(struct image *image, uint64_t offset)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct segment *segment = &image->segments.items[i];

		if (offset - segment->offset < segment->size)
			return image_symbol_at(image, offset - segment->offset + segment->address);
	}
	return &image->unknown;
}
