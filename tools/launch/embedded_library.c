#include "launch/embedded_library.h"

#include <inttypes.h>
#include <string.h>

#include "base/folders.h"
#include "common/output_file.h"
#include "launch/system.h"
#include "trace/hash.h"

/* The last byte is not the library's: C has no empty arrays. */
static const unsigned char bytes[] = {
#include "library.inc"
    0};
static const size_t size = sizeof bytes - 1;

bool embedded_library_exists(void)
{
    return size > 0;
}

static bool holds_library(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    unsigned char *found = must_allocate(size + 1, 1);
    bool same = fread(found, 1, size + 1, file) == size && memcmp(found, bytes, size) == 0;
    free(found);
    fclose(file);
    return same;
}

static void write_library(FILE *out, void *context)
{
    (void)context;
    fwrite(bytes, 1, size, out);
}

static char *unpack_into(const char *folder, struct error *error)
{
    char *path = must_format("%s/%s", folder, system_loader.library_name);
    if (holds_library(path) || (folders_create_above(path, error) &&
                                output_file_write_file(path, write_library, NULL, error)))
        return path;
    free(path);
    return NULL;
}

/* Each build has its own, so that none replaces a library that another's command is loading. */
static char *cache_folder(void)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *below = "";
    if (!cache || cache[0] != '/') {
        cache = getenv("HOME");
        below = "/.cache";
    }
    if (!cache || cache[0] != '/')
        return NULL;
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        hash = hash_mix(hash, bytes[i]);
    return must_format("%s%s/envrace/" ENVRACE_VERSION "-%016" PRIx64, cache, below, hash);
}

char *embedded_library_unpack(const char *scratch, struct error *error)
{
    char *cache = cache_folder();
    char *path = cache ? unpack_into(cache, error) : NULL;
    if (!cache && !scratch)
        error_set(error, "has nowhere to unpack the library; set XDG_CACHE_HOME to a folder");
    free(cache);
    return path || !scratch ? path : unpack_into(scratch, error);
}
