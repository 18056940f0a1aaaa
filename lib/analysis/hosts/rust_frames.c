#include "analysis/hosts/rust_frames.h"

#include "analysis/model/names.h"
#include "trace/hash.h"

enum {
    DEEPEST_ANCESTRY = 16
};

static const struct {
    const char *part;
    unsigned traits;
} signs[] = {
    {"::Once::call", TRAIT_ONCE},
    {"::Once>::call", TRAIT_ONCE},
    {"once_cell::imp::", TRAIT_ONCE},
    {"serial_test::serial_", TRAIT_SERIAL},
    {"serial_test::parallel_", TRAIT_PARALLEL},
    {"temp_env::", TRAIT_TEMP_ENV},
    {"tokio::runtime::", TRAIT_ASYNC},
    {"async_std::task::", TRAIT_ASYNC},
    {"std::sys::env::", TRAIT_STD},
    {"std::sys::process::", TRAIT_STD | TRAIT_SPAWN},
    {"std::sys::pal::unix::os::", TRAIT_STD},
    {"std::sys::pal::unix::process::", TRAIT_STD | TRAIT_SPAWN},
    {"std::sys::unix::os::", TRAIT_STD},
    {"std::sys::unix::process::", TRAIT_STD | TRAIT_SPAWN},
    {"std::env::", TRAIT_STD},
    {"std::process::Command", TRAIT_STD | TRAIT_SPAWN},
    {"std::panic::get_backtrace_style", TRAIT_PANIC},
    {"std::backtrace::Backtrace", TRAIT_CACHE},
    {"std::sync::mpmc::", TRAIT_CHANNEL},
    {"std::sync::mpsc::", TRAIT_CHANNEL},
    {"crossbeam_channel::", TRAIT_CHANNEL},
    {"tokio::sync::oneshot", TRAIT_CHANNEL},
    {"tokio::sync::mpsc", TRAIT_CHANNEL},
    {"ScopeData", TRAIT_SCOPE},
    {"::Packet<", TRAIT_SCOPE},
    {"std::thread::scoped::Scope", TRAIT_SCOPED},
    {"::spawn_scoped", TRAIT_SCOPED},
};

struct traits {
    const struct image *image;
    uint16_t *by_access;
    struct map known; /* by function, and by stack; TRAIT_KNOWN keeps a value from being NULL */
};

struct traits *traits_new(const struct image *image)
{
    struct traits *traits = must_allocate(1, sizeof *traits);
    traits->image = image;
    traits->by_access = must_allocate(image->accesses.count, sizeof *traits->by_access);
    return traits;
}

void traits_free(struct traits *traits)
{
    map_free(&traits->known);
    free(traits->by_access);
    free(traits);
}

static unsigned traits_of_function(struct traits *traits, const char *function)
{
    /* Names are interned, so the pointer is the key. */
    void **place = map_place(&traits->known, &function, sizeof function);
    if (!*place) {
        uintptr_t found = TRAIT_KNOWN;
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            found |= strstr(function, signs[i].part) ? signs[i].traits : 0;
        *place = (void *)found;
    }
    return (unsigned)(uintptr_t)*place;
}

/* Many accesses have equal stacks, which mean the same until another module is loaded. */
unsigned traits_of_stack(struct traits *traits, const uint64_t *frames, size_t depth, uint32_t seq)
{
    const struct image *image = traits->image;
    uint64_t key[] = {image->modules.count, hash_words(0, frames, depth)};
    while (key[0] && image->modules.items[key[0] - 1].record->head.seq > seq)
        key[0]--;
    void **place = map_place(&traits->known, key, sizeof key);
    if (*place)
        return (unsigned)(uintptr_t)*place;
    uintptr_t found = TRAIT_KNOWN;
    for (size_t i = 0; i < depth; i++) {
        const struct module *module = image_module(image, frames[i] - 1, seq);
        if (!module || module->record->head.flags & MODULE_LIBC)
            continue;
        const char *function = symbols_function(module->file, frames[i] - 1 - module->record->bias);
        if (function)
            found |= traits_of_function(traits, function);
    }
    *place = (void *)found;
    return (unsigned)found;
}

unsigned traits_of_access(struct traits *traits, const struct access *access)
{
    bool is_recorded = access_is_recorded(access);
    if (is_recorded && traits->by_access[access->index])
        return traits->by_access[access->index];
    const struct thread *thread = access->thread;
    unsigned found = (access->flags & ACCESS_IN_ONCE ? TRAIT_ONCE : 0) |
                     traits_of_stack(traits, access->frames, access->depth, access->seq);
    for (int hops = 0; thread->start && hops < DEEPEST_ANCESTRY; hops++, thread = thread->parent) {
        found |= (TRAIT_SERIAL | TRAIT_PARALLEL | TRAIT_ASYNC) &
                 traits_of_stack(traits, start_frames(thread->start), thread->start->frame_count,
                                 thread->start->head.seq);
    }
    if (is_recorded)
        traits->by_access[access->index] = (uint16_t)found;
    return found;
}

uint64_t traits_once_call(struct traits *traits, const struct access *access)
{
    uint32_t outermost = 0;
    for (uint32_t i = 0; i < access->depth; i++) {
        if (traits_of_stack(traits, access->frames + i, 1, access->seq) & TRAIT_ONCE)
            outermost = i;
    }
    return hash_words(access->thread->id, access->frames + outermost, access->depth - outermost);
}

bool rust_is_standard(const char *function)
{
    function += *function == '<';
    return starts_with(function, "std::") || starts_with(function, "core::") ||
           starts_with(function, "alloc::");
}

uint32_t rust_first_own_frame(const struct access *access)
{
    for (uint32_t i = 0; i < access->depth; i++) {
        const char *function =
            names_function(access->thread->image, access->frames[i], access->seq);
        if (!function || !rust_is_standard(function))
            return function ? i : access->depth;
    }
    return access->depth;
}
