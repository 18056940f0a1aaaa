#include "analysis/hosts/rust_frames.h"

#include "trace/hash.h"

enum {
    DEEPEST_ANCESTRY = 16
};

static const struct {
    const char *part;
    enum trait trait;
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
    {"std::sys::process::", TRAIT_STD},
    {"std::sys::pal::unix::os::", TRAIT_STD},
    {"std::sys::pal::unix::process::", TRAIT_STD},
    {"std::sys::unix::os::", TRAIT_STD},
    {"std::sys::unix::process::", TRAIT_STD},
    {"std::env::", TRAIT_STD},
    {"std::process::Command", TRAIT_STD},
    {"std::panic::get_backtrace_style", TRAIT_PANIC},
    {"std::backtrace::Backtrace", TRAIT_PANIC},
    {"std::sync::mpmc::", TRAIT_CHANNEL},
    {"std::sync::mpsc::", TRAIT_CHANNEL},
    {"crossbeam_channel::", TRAIT_CHANNEL},
    {"tokio::sync::oneshot", TRAIT_CHANNEL},
    {"tokio::sync::mpsc", TRAIT_CHANNEL},
    {"ScopeData", TRAIT_SCOPE},
    {"::Packet<", TRAIT_SCOPE},
};

const char *traits_function(const struct image *image, uint64_t frame, uint32_t seq)
{
    const struct module *module = image_module(image, frame - 1, seq);
    return module ? symbols_function(module->file, frame - 1 - module->record->bias) : NULL;
}

static unsigned traits_of_function(struct model *model, const char *function)
{
    /* Names are interned, so the pointer is the key. */
    void **place = map_place(&model->traits, &function, sizeof function);
    if (!*place) {
        unsigned *traits = arena_allocate(&model->arena, 1, sizeof *traits);
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            *traits |= strstr(function, signs[i].part) ? signs[i].trait : 0;
        *place = traits;
    }
    return *(unsigned *)*place;
}

unsigned traits_of_stack(const struct image *image, const uint64_t *frames, size_t depth,
                         uint32_t seq)
{
    unsigned traits = 0;
    for (size_t i = 0; i < depth; i++) {
        const struct module *module = image_module(image, frames[i] - 1, seq);
        if (!module || module->record->head.flags & MODULE_LIBC)
            continue;
        const char *function = symbols_function(module->file, frames[i] - 1 - module->record->bias);
        if (function)
            traits |= traits_of_function(image->model, function);
    }
    return traits;
}

/* Many accesses have equal stacks, which mean the same until another module is loaded. */
static unsigned traits_of_stored_stack(const struct image *image, const uint64_t *frames,
                                       size_t depth, uint32_t seq)
{
    struct model *model = image->model;
    if (!depth)
        return 0;
    uint64_t key[] = {image->id, image->modules.count, hash_words(0, frames, depth)};
    while (key[1] && image->modules.items[key[1] - 1].record->head.seq > seq)
        key[1]--;
    void **place = map_place(&model->traits, key, sizeof key);
    if (!*place) {
        unsigned traits = traits_of_stack(image, frames, depth, seq);
        *place = arena_copy(&model->arena, &traits, 1, sizeof traits);
    }
    return *(unsigned *)*place;
}

unsigned traits_of_access(struct access *access)
{
    access = access->original;
    if (access->traits)
        return access->traits;
    const struct thread *thread = access->thread;
    unsigned traits =
        TRAIT_KNOWN | (access_flags(access) & ACCESS_IN_ONCE ? TRAIT_ONCE : 0) |
        traits_of_stored_stack(thread->image, access->frames, access->depth, access->seq);
    for (int hops = 0; thread->start && hops < DEEPEST_ANCESTRY; hops++, thread = thread->parent) {
        traits |= (TRAIT_SERIAL | TRAIT_PARALLEL | TRAIT_ASYNC) &
                  traits_of_stored_stack(thread->image, start_frames(thread->start),
                                         thread->start->frame_count, thread->start->head.seq);
    }
    return access->traits = traits;
}
