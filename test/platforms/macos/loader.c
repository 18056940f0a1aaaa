/*
 * loader PROGRAM ARGV0 ARGUMENT...: run an arm64 Mach-O program on arm64 Linux, with the library
 * that DYLD_INSERT_LIBRARIES names. Stands in for dyld.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libsystem.h"

enum {
    STATUS_LOADER_FAILED = 125,
    MOST_MISSING = 512
};

extern const struct stand_in first_stand_in[] __asm__("__start_stand_ins");
extern const struct stand_in end_of_stand_ins[] __asm__("__stop_stand_ins");
extern const char own_start[] __asm__("__executable_start"), own_code_end[] __asm__("etext");

/* In dyld's order: the program, libSystem, then any inserted library. */
static struct image images[3];
static uint32_t image_count;
static struct span interpositions;
static int argument_count;
static char **arguments;

void loader_fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    dprintf(STDERR_FILENO, "loader: ");
    vdprintf(STDERR_FILENO, format, values);
    dprintf(STDERR_FILENO, "\n");
    va_end(values);
    _exit(STATUS_LOADER_FAILED);
}

void libsystem_lacks(const char *function)
{
    loader_fail("the stand-in for libSystem lacks %s", function);
}

/* ---- Linking ---- */

/* Programs import much that they never call, so a missing function fails only when it is called. */
static void *make_complaint(const char *name)
{
    static struct complaint {
        uint32_t code[4];
        const char *name;
        void (*complain)(const char *);
    } * complaints;
    static unsigned count;

    if (!complaints)
        complaints = mmap(NULL, MOST_MISSING * sizeof *complaints,
                          PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (count == MOST_MISSING)
        libsystem_lacks(name);
    /* ldr x0, name; ldr x16, complain; br x16 */
    complaints[count] =
        (struct complaint){{0x58000080, 0x580000b0, 0xd61f0200}, name, libsystem_lacks};
    return &complaints[count++];
}

/* Variants such as close$NOCANCEL are one function here. */
static void *find_stand_in(const char *name)
{
    size_t length = strcspn(name, "$");
    for (const struct stand_in *each = first_stand_in; each < end_of_stand_ins; each++) {
        if (*each->name == *name && strncmp(each->name, name, length) == 0 && !each->name[length])
            return each->address;
    }
    return NULL;
}

void *libsystem_import(const char *name)
{
    void *address = find_stand_in(name);
    const struct {
        void *replacement, *original;
    } *pairs = (const void *)interpositions.start;

    for (size_t i = 0; address && i < interpositions.size / sizeof *pairs; i++) {
        if (pairs[i].original == address)
            return pairs[i].replacement;
    }
    return address ? address : make_complaint(name);
}

/* A header just below this program's code makes that code a library of the shared cache. */
static struct image describe_libsystem(void)
{
    struct {
        struct macho_header header;
        struct macho_segment text;
    } *head = mmap((void *)((uintptr_t)own_start - DARWIN_PAGE), DARWIN_PAGE,
                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

    head->header = (struct macho_header){.magic = MACHO_MAGIC,
                                         .cpu = MACHO_CPU_ARM64,
                                         .command_count = 1,
                                         .commands_size = sizeof head->text,
                                         .flags = MACHO_IN_SHARED_CACHE};
    head->text = (struct macho_segment){.command = {MACHO_SEGMENT, sizeof head->text},
                                        .name = "__TEXT",
                                        .address = (uintptr_t)head,
                                        .size = (uintptr_t)own_code_end - (uintptr_t)head};
    return (struct image){"/usr/lib/system/libsystem_c.dylib", &head->header, 0,
                          (uintptr_t)own_code_end};
}

static void run_constructors(const struct image *image)
{
    struct span section = image_section(image, "__mod_init_func");
    void (**constructors)(int, char **, char **) = (void *)section.start;
    for (size_t i = 0; i < section.size / sizeof *constructors; i++)
        constructors[i](argument_count, arguments, environ);
}

int main(int argc, char **argv)
{
    const char *program = argc > 2 ? realpath(argv[1], NULL) : NULL;
    const char *inserted = getenv("DYLD_INSERT_LIBRARIES");
    if (!program)
        loader_fail("usage: loader PROGRAM ARGV0 ARGUMENT...");
    argument_count = argc - 2;
    arguments = argv + 2;

    images[image_count++] = image_map(program);
    images[image_count++] = describe_libsystem();
    if (inserted) {
        /* Linked before its table is known, since its own calls are not interposed. */
        images[image_count] = image_map(inserted);
        image_link(&images[image_count], libsystem_import);
        interpositions = image_section(&images[image_count++], "__interpose");
    }
    image_link(&images[0], libsystem_import);
    libsystem_start_threads(&images[0], argv);
    for (uint32_t i = image_count; i-- > 0;)
        run_constructors(&images[i]);

    int (*entry)(int, char **, char **) = image_entry(&images[0]);
    exit(entry(argument_count, arguments, environ));
}

/* ---- dyld's interface ---- */

const struct image *loader_image_at(uintptr_t address)
{
    for (uint32_t i = 0; i < image_count; i++) {
        if (address >= (uintptr_t)images[i].header && address < images[i].end)
            return &images[i];
    }
    return NULL;
}

STAND_IN(int, dladdr, const void *address, Dl_info *found)
{
    const struct image *image = loader_image_at((uintptr_t)address);
    if (image)
        *found = (Dl_info){.dli_fname = image->path, .dli_fbase = (void *)image->header};
    return image != NULL;
}

STAND_IN(void *, dlsym, void *library, const char *name)
{
    (void)library;
    return find_stand_in(name) ? libsystem_import(name) : NULL;
}

STAND_IN(uint32_t, _dyld_image_count, void)
{
    return image_count;
}

STAND_IN(const void *, _dyld_get_image_header, uint32_t index)
{
    return images[index].header;
}

STAND_IN(const char *, _dyld_get_image_name, uint32_t index)
{
    return images[index].path;
}

STAND_IN(uintptr_t, _dyld_get_image_vmaddr_slide, uint32_t index)
{
    return images[index].slide;
}

STAND_IN(const void *, _NSGetMachExecuteHeader, void)
{
    return images[0].header;
}

STAND_IN(int *, _NSGetArgc, void)
{
    return &argument_count;
}

STAND_IN(char ***, _NSGetArgv, void)
{
    return &arguments;
}

STAND_IN(int, _NSGetExecutablePath, char *path, uint32_t *size)
{
    uint32_t room = *size;
    *size = (uint32_t)snprintf(path, room, "%s", images[0].path) + 1;
    return *size > room ? -1 : 0;
}

STAND_IN(int, proc_pidpath, int pid, char *path, uint32_t size)
{
    return pid == getpid() && darwin__NSGetExecutablePath(path, &size) == 0 ? (int)size - 1 : 0;
}
