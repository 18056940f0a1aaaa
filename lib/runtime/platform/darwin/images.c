/* dyld's images, and backtraces through them. */
#include <dlfcn.h>
#include <mach-o/dyld.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/platform/common/backtrace.h"
#include "runtime/platform/darwin/keep_errno.h"
#include "runtime/platform/darwin/macho.h"

/* Not ___dso_handle, which only some linkers put at the header. */
static const void *own_image(void)
{
    static const void *_Atomic header;
    Dl_info own;

    if (!header && dladdr((const void *)&header, &own))
        header = own.dli_fbase;
    return header;
}

/* The first call comes from the constructor, before the host can change its folder. */
const char *platform_library_path(void)
{
    KEEP_ERRNO;
    static char resolved[MAXPATHLEN];
    static const char *_Atomic known;
    Dl_info own;

    if (!known && dladdr(own_image(), &own))
        known =
            own.dli_fname[0] != '/' && realpath(own.dli_fname, resolved) ? resolved : own.dli_fname;
    return known ? known : "";
}

/* dladdr, because going through the list by index is not safe beside a dlclose. */
const char *platform_find_module(uintptr_t address, struct record_module *module)
{
    KEEP_ERRNO;
    Dl_info found;

    if (!dladdr((const void *)address, &found))
        return NULL;
    macho_describe(found.dli_fbase, module);
    if (address < module->start || address >= module->end)
        return NULL;
    if (found.dli_fbase == (void *)_NSGetMachExecuteHeader()) {
        module->head.flags |= MODULE_MAIN;
        return "";
    }
    if (strstr(found.dli_fname, "/usr/lib/system/") == found.dli_fname)
        module->head.flags |= MODULE_LIBC;
    return found.dli_fname;
}

/* These are never unloaded. */
static uint32_t images_at_start;

__attribute__((constructor)) static void count_images(void)
{
    images_at_start = _dyld_image_count();
}

/* The system's libraries are left out: they are many, and hold nothing that the runtime wants. */
void *platform_find_symbol(const char *name, size_t *size)
{
    for (uint32_t i = 0; i < images_at_start; i++) {
        const void *image = _dyld_get_image_header(i);
        void *address =
            image && !macho_is_shared(image) ? macho_find_symbol(image, name, size) : NULL;
        if (address)
            return address;
    }
    return NULL;
}

bool platform_redirect_import_at(uintptr_t address, const char *name, platform_function replacement)
{
    KEEP_ERRNO;
    Dl_info found;

    return dladdr((const void *)address, &found) && !macho_is_shared(found.dli_fbase) &&
           macho_redirect_import(found.dli_fbase, name, replacement);
}

bool platform_redirect_import(const char *name, platform_function replacement)
{
    KEEP_ERRNO;
    bool done = macho_redirect_import(_NSGetMachExecuteHeader(), name, replacement);

    for (uint32_t i = 0; i < images_at_start; i++) {
        const char *path = _dyld_get_image_name(i);
        if (path && strstr(path, "/libstd-"))
            done |= macho_redirect_import(_dyld_get_image_header(i), name, replacement);
    }
    return done;
}

/* Imports are not read here, so the tools get every image that has a file. An image may be closed
 * meanwhile, which is why nothing is read from it. */
void platform_each_module(unsigned choice, void (*visit)(uintptr_t address, void *), void *context)
{
    bool is_late = choice & MODULES_OPENED_LATER;

    for (uint32_t i = is_late ? images_at_start : 0;
         i < (is_late ? _dyld_image_count() : images_at_start); i++) {
        const void *image = _dyld_get_image_header(i);
        if (image && image != own_image() && (is_late || !macho_is_shared(image)))
            visit((uintptr_t)image, context);
    }
}

bool platform_looks_at_environ(void)
{
    return false; /* the imports of a Mach-O file are not read */
}

unsigned platform_host_flags(void)
{
    return macho_host_flags(_NSGetMachExecuteHeader());
}

unsigned platform_language_flags(void)
{
    return platform_host_flags() & ~(unsigned)(HOST_LIBTEST | HOST_MIMIC);
}

void platform_each_static(void (*visit)(const struct static_object *, void *), void *context)
{
    macho_each_static(_NSGetMachExecuteHeader(), visit, context);
}

/* ---- Unwinding: the system's libunwind is the only back end ---- */

bool unwind_select(const char *name)
{
    return !name || strcmp(name, "libunwind") == 0;
}

unsigned unwind_stack(const struct caller *caller, const struct stack_bounds *bounds,
                      uint64_t *frames, struct stack_proof *proof)
{
    struct record_module own;

    (void)bounds;
    macho_describe(own_image(), &own);
    struct backtrace backtrace = {.first_pc = caller->pc,
                                  .own_code_start = own.start,
                                  .own_code_end = own.end,
                                  .frames = frames};
    if (proof)
        proof->valid = false;
    frames[0] = caller->pc;
    backtrace_walk(&backtrace);
    return backtrace.count ? backtrace.count : 1;
}

void unwind_forget(void)
{
    /* Nothing is cached here. */
}
