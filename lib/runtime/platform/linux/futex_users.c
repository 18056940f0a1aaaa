#include "runtime/platform/linux/futex_users.h"

#include <string.h>

#include "runtime/platform/common/host_text.h"
#include "runtime/platform/linux/objects/loader.h"

/* Parts of names: libstdc++'s latch and semaphore, its promise, and all three of libc++. */
static const char *const imports[] = {"syscall", "futex", "atomic_wait"};

/* libc and the C++ library have those names whether or not they are used. */
static bool is_the_systems(const struct link_map *object)
{
    const char *path = object->l_name ? object->l_name : "";
    return object->l_ld == loader_own_dynamic || object == loader_libc() ||
           strncmp(path, "/lib", strlen("/lib")) == 0 ||
           strncmp(path, "/usr/lib", strlen("/usr/lib")) == 0;
}

static struct host_text names_of(const struct link_map *object)
{
    struct host_text names = {NULL, 0};
    for (const elf_dynamic *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names.bytes = loader_table_at(object->l_addr, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_STRSZ)
            names.size = entry->d_un.d_val;
    }
    return names.bytes ? names : (struct host_text){NULL, 0};
}

static bool needs_cxx_library(const struct link_map *object, struct host_text names)
{
    for (const elf_dynamic *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED || entry->d_un.d_val >= names.size)
            continue;
        const char *library = names.bytes + entry->d_un.d_val;
        if (strstr(library, "libstdc++.so") || strstr(library, "libc++.so"))
            return true;
    }
    return false;
}

static bool imports_any(const struct link_map *object)
{
    struct host_text names = names_of(object);
    bool is_cxx = needs_cxx_library(object, names);
    for (size_t i = 0; is_cxx && i < sizeof imports / sizeof *imports; i++) {
        if (host_text_contains(names, imports[i]))
            return true;
    }
    return false;
}

bool futex_users_are_loaded(void)
{
    const struct link_map *last = loader_last_at_start();
    for (const struct link_map *object = loader_first(); object;
         object = last && object != last ? object->l_next : NULL) {
        if (!is_the_systems(object) && imports_any(object))
            return true;
    }
    return false;
}
