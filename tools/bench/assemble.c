// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* From a snippet's text, or a file, to machine code. */
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/bench.h"

#define ASSEMBLER_MEMORY  (4ULL * MAX_CODE_BYTES)
#define ASSEMBLER_SECONDS 60

static _Noreturn void become_assembler(int source, const char *object)
{
	setrlimit(RLIMIT_AS, &(struct rlimit){ ASSEMBLER_MEMORY, ASSEMBLER_MEMORY });
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MAX_CODE_BYTES, MAX_CODE_BYTES });
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	alarm(ASSEMBLER_SECONDS);
	dup2(source, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	/* A warning, such as of a truncated operand, means that other code would be measured. */
	execlp("as", "as", "--64", "--fatal-warnings", "-o", object, NULL);
	complain(
		"cannot run the assembler 'as' (%s): install binutils, or give machine code with --code",
		strerror(errno));
	_exit(STATUS_NOT_FOUND);
}

static int run_assembler(const char *option, int source, const char *object)
{
	pid_t child = fork();
	int status;

	if (!child)
		become_assembler(source, object);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return unmet("cannot run the assembler: %s", strerror(errno));
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		return unmet("the assembler did not finish %s within %d s", option,
			     ASSEMBLER_SECONDS);
	if (WIFSIGNALED(status))
		return bad_input("%s is too large to assemble", option);
	if (WEXITSTATUS(status) == STATUS_NOT_FOUND)
		return STATUS_UNMET;
	return status ? bad_input("the assembler rejects %s", option) : STATUS_OK;
}

static int take_section(const char *option, Elf *elf, Elf_Scn *section, struct code *code)
{
	const char *name = NULL;
	GElf_Shdr header;
	Elf_Data *data;
	size_t names;

	if (gelf_getshdr(section, &header) && !elf_getshdrstrndx(elf, &names))
		name = elf_strptr(elf, names, header.sh_name);
	if (!name)
		return unmet("cannot read the assembler's output: %s", elf_errmsg(-1));
	if (header.sh_type == SHT_RELA)
		return bad_input(
			"%s uses an undefined name, or a label's absolute address; is a register misspelt?",
			option);
	if (!header.sh_size || !(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOTE)
		return STATUS_OK;
	data = strcmp(name, ".text") ? NULL : elf_getdata(section, NULL);
	if (!data)
		return bad_input("%s may put bytes only in .text; keep data in the scratch areas",
				 option);
	code->bytes = memcpy(zeroed(data->d_size, 1), data->d_buf, data->d_size);
	code->length = data->d_size;
	return STATUS_OK;
}

static int take_text(const char *option, const char *object, struct code *code)
{
	int fd = open(object, O_RDONLY | O_CLOEXEC), status = STATUS_OK;
	Elf_Scn *section = NULL;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		status = unmet("cannot read the assembler's output: %s", elf_errmsg(-1));
	while (!status && (section = elf_nextscn(elf, section)))
		status = take_section(option, elf, section, code);
	elf_end(elf);
	close(fd);
	return status;
}

/* Both files live in memory, and the assembler inherits them. */
int assemble(const char *option, const char *text, bool att, struct code *code)
{
	size_t offset;
	char *expanded = expand_shorthand(text, &offset), object_path[32];
	int source, object, status;

	if (!expanded)
		return bad_input(
			text[offset] ? "%s: the NOP at character %zu must be |1 to |15"
				     : "%s: a repetition n*|...| is still open at character %zu",
			option, offset + 1);
	source = memfd_create("snippet.s", MFD_CLOEXEC);
	object = memfd_create("snippet.o", 0);
	snprintf(object_path, sizeof(object_path), "/proc/self/fd/%d", object);
	/* The line marker makes the assembler's messages name the option. */
	if (source < 0 || object < 0 ||
	    dprintf(source, "%s\n# 1 \"%s\"\n%s\n", att ? ".att_syntax" : ".intel_syntax noprefix",
		    option, expanded) < 0 ||
	    lseek(source, 0, SEEK_SET))
		status = unmet("cannot pass %s to the assembler: %s", option, strerror(errno));
	else
		status = run_assembler(option, source, object_path)
				 ?: take_text(option, object_path, code);
	close(source);
	close(object);
	free(expanded);
	return status;
}

int load_code(const char *path, struct code *code)
{
	FILE *in = fopen(path, "rbe");
	int status = STATUS_OK;

	if (!in)
		return bad_input("cannot open %s: %s", path, strerror(errno));
	/* Pages that stay untouched cost nothing. */
	code->bytes = must(malloc(MAX_CODE_BYTES + 1));
	code->length = fread(code->bytes, 1, MAX_CODE_BYTES + 1, in);
	if (ferror(in))
		status = bad_input("cannot read %s: %s", path, strerror(errno));
	else if (code->length > MAX_CODE_BYTES)
		status = bad_input("%s is larger than %d MiB", path, MAX_CODE_BYTES >> 20);
	else if (code->length >= SELFMAG && !memcmp(code->bytes, ELFMAG, SELFMAG))
		status = bad_input(
			"%s is an ELF file; take its code out with 'objcopy -O binary -j .text'",
			path);
	fclose(in);
	code->bytes = must(realloc(code->bytes, code->length + 1));
	return status;
}
