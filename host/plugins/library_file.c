#include "plugins/library_file.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

static bool read_at(FILE *file, uint64_t offset, void *into, size_t size)
{
    return fseeko(file, (off_t)offset, SEEK_SET) == 0 && fread(into, size, 1, file) == 1;
}

static bool read_section(FILE *file, const Elf64_Ehdr *header, uint64_t number, Elf64_Shdr *section)
{
    return read_at(file, header->e_shoff + number * sizeof *section, section, sizeof *section);
}

bool library_is_cut_short(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    Elf64_Ehdr header;
    Elf64_Shdr last; /* linkers put the table of sections at the end */
    const bool cut = read_at(file, 0, &header, sizeof header) &&
                     memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                     header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_shnum > 0 &&
                     !read_section(file, &header, header.e_shnum - 1U, &last);
    (void)fclose(file);
    return cut;
}

/* Names with a leading underscore are the toolchain's, except for those that C++ has mangled. */
static bool is_extra_export(const Elf64_Sym *symbol, const char *name)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL &&
           strcmp(name, "feint_entry") != 0 && (name[0] != '_' || name[1] == 'Z');
}

static feint_status check_symbols(FILE *file, const Elf64_Shdr *symbols, const Elf64_Shdr *names)
{
    Elf64_Sym symbol;
    for (uint64_t at = 0; at < symbols->sh_size; at += sizeof symbol) {
        char name[128] = "";
        if (!read_at(file, symbols->sh_offset + at, &symbol, sizeof symbol) ||
            !read_at(file, names->sh_offset + symbol.st_name, name, sizeof name - 1))
            return fail(FEINT_FAILED, "its table of symbols is damaged");
        if (is_extra_export(&symbol, name))
            return fail(FEINT_FAILED,
                        "it also exports '%s'; make that static, or build with feint_add_plugin or "
                        "-fvisibility=hidden",
                        name);
    }
    return FEINT_OK;
}

static feint_status check_file(FILE *file)
{
    Elf64_Ehdr header;
    Elf64_Shdr section, names;
    const bool readable = read_at(file, 0, &header, sizeof header);
    for (uint64_t i = 0; readable && i < header.e_shnum; i++)
        if (read_section(file, &header, i, &section) && section.sh_type == SHT_DYNSYM &&
            read_section(file, &header, section.sh_link, &names))
            return check_symbols(file, &section, &names);
    return fail(FEINT_FAILED, "it has no table of symbols to read");
}

feint_status library_check_exports(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_errno(FEINT_FAILED, "read", path);
    const feint_status status = check_file(file);
    (void)fclose(file);
    return status;
}
