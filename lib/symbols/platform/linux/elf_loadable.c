#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/base.h"
#include "symbols/loadable_format.h"

struct linkage {
    unsigned machine;
    unsigned word_class;
    bool has_loader;
    bool is_library;
    bool uses_musl;
};

static bool has_soname(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_SONAME || entry.d_tag == DT_NEEDED)
            return true;
    }
    return false;
}

static bool read_linkage(int fd, struct linkage *linkage)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    bool ok =
        elf && gelf_getehdr(elf, &header) && (header.e_type == ET_EXEC || header.e_type == ET_DYN);
    if (ok)
        *linkage =
            (struct linkage){.machine = header.e_machine, .word_class = header.e_ident[EI_CLASS]};
    for (int i = 0; ok && i < header.e_phnum; i++) {
        GElf_Phdr segment;
        ok = gelf_getphdr(elf, i, &segment) != NULL;
        if (ok && segment.p_type == PT_DYNAMIC)
            linkage->is_library = has_soname(elf, &segment);
        if (ok && segment.p_type == PT_INTERP) {
            char loader[256] = {0};
            linkage->has_loader = true;
            linkage->uses_musl =
                pread(fd, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0 &&
                strstr(loader, "ld-musl");
        }
    }
    elf_end(elf);
    return ok;
}

static bool contains(const char *bytes, size_t size, const char *text)
{
    return memmem(bytes, size, text, strlen(text)) != NULL;
}

/* Both marks survive stripping. */
static const char *static_obstacle(const char *bytes, size_t size)
{
    if (contains(bytes, size, "\xff Go buildinf:"))
        return "is a statically linked Go program, whose environment calls never reach libc; only "
               "programs that use cgo can be traced";
    if (contains(bytes, size, "RUST_BACKTRACE") || contains(bytes, size, "/rustc/"))
        return "is linked statically, as Rust's musl targets are by default; build it with "
               "RUSTFLAGS=\"-C target-feature=-crt-static\"";
    return "is linked statically; link it dynamically (drop -static; for Rust, build with "
           "-C target-feature=-crt-static)";
}

/* The library is taken to be built like this tool. */
static const char *foreign_obstacle(const struct linkage *program)
{
    struct linkage own;
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    bool known = read_linkage(fd, &own);
    close(fd);
    if (!known)
        return NULL;
    if (program->machine != own.machine || program->word_class != own.word_class)
        return "is built for another CPU; preload a libenvrace.so built for that CPU";
    if (!own.has_loader || program->uses_musl == own.uses_musl)
        return NULL;
    return program->uses_musl ? "uses musl; preload a libenvrace.so built with musl-gcc"
                              : "uses glibc; preload a libenvrace.so built against glibc";
}

const char *executable_format_obstacle(const char *path, int fd, const char *bytes, size_t size)
{
    (void)path;
    struct linkage program;
    if (!read_linkage(fd, &program))
        return NULL;
    if (!program.has_loader)
        return program.is_library ? NULL : static_obstacle(bytes, size);
    if (getuid() != 0 && fgetxattr(fd, "security.capability", NULL, 0) > 0)
        return "has file capabilities, so the loader ignores preloads; run a copy without them";
    return foreign_obstacle(&program);
}
