#include "elf_code.h"

#include <gelf.h>
#include <string.h>

/* The indexes of environ, under each of its names, in the dynamic symbols. */
typedef VEC(size_t) index_list;

static void find_names(Elf *elf, Elf_Data *symbols, size_t names, index_list *indexes)
{
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (name && strcmp(name + strspn(name, "_"), "environ") == 0)
            VEC_PUSH(*indexes, (size_t)i);
    }
}

/* The loader puts environ, or its address, where a relocation says. */
static void find_places(Elf_Data *relocations, const index_list *indexes, address_list *places)
{
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        VEC_EACH (index, *indexes) {
            if (GELF_R_SYM(relocation.r_info) == *index)
                VEC_PUSH(*places, relocation.r_offset);
        }
    }
}

void elf_code_describe(Elf *elf, struct machine_code *code)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    unsigned machine = gelf_getehdr(elf, &file) ? file.e_machine : EM_NONE;
    code->cpu = machine == EM_X86_64    ? CPU_X86_64
                : machine == EM_AARCH64 ? CPU_AARCH64
                                        : CPU_UNKNOWN;
    code->is_linux = true;
    index_list indexes = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_code = gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR;
        Elf_Data *data = is_code ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf)
            VEC_PUSH(code->sections, (struct code){data->d_buf, data->d_size, header.sh_addr});
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            find_names(elf, elf_getdata(section, NULL), header.sh_link, &indexes);
    }
    for (Elf_Scn *section = NULL; indexes.count && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_flags & SHF_ALLOC)
            find_places(elf_getdata(section, NULL), &indexes, &code->ways_to_environ);
    }
    code->names_environ = indexes.count;
    VEC_FREE(indexes);
}
