#include "runtime/record/modules.h"

#include <string.h>

#include "runtime/core/latch.h"
#include "runtime/core/long_run.h"
#include "runtime/core/table.h"
#include "runtime/core/text.h"
#include "trace/hash.h"

enum {
    MOST_MODULES = 256
};

_Atomic uint32_t modules_generation = 1;

struct span {
    _Atomic uintptr_t start;
    _Atomic uintptr_t size;
};

static struct latch latch;
static struct span noted[MOST_MODULES];
static _Atomic unsigned noted_count;
static uint32_t noted_generation;
static char absolute[RECORD_MAX_PATH];

static bool span_holds(struct span *span, uintptr_t address)
{
    return address - PEEK(span->start) < PEEK(span->size);
}

static struct span *find_noted(uintptr_t address)
{
    /* Pairs with the release in add_noted(). */
    unsigned count = atomic_load_explicit(&noted_count, memory_order_acquire);
    for (unsigned i = 0; i < count; i++) {
        if (span_holds(&noted[i], address))
            return &noted[i];
    }
    return NULL;
}

static void add_noted(const struct record_module *module)
{
    unsigned count = PEEK(noted_count) % MOST_MODULES;
    POKE(noted[count].start, (uintptr_t)module->start);
    POKE(noted[count].size, (uintptr_t)(module->end - module->start));
    /* Pairs with the acquire in find_noted(). */
    atomic_store_explicit(&noted_count, count + 1, memory_order_release);
}

static const char *make_absolute(const char *path)
{
    if (!*path)
        return runtime.executable;
    if (path[0] == '/' || !strchr(path, '/') || !platform_folder(absolute, sizeof absolute))
        return path;
    struct text text = {.bytes = absolute, .size = sizeof absolute, .length = strlen(absolute)};
    text_add(&text, "/");
    text_add(&text, path);
    return absolute;
}

static void record_module(struct thread *self, const struct record_module *found, const char *path)
{
    size_t size = draft_text_size(path, RECORD_MAX_PATH);
    struct draft draft;
    struct record_module *module = draft_begin(&draft, RECORD_MODULE, self->id,
                                               runtime_class(RING_KEPT), sizeof *module, size);
    if (!module)
        return;
    struct record_head head = module->head;
    *module = *found;
    module->head = head;
    module->head.flags = found->head.flags;
    draft_add_text(&draft, path, size);
    draft_commit(&draft);
}

static bool is_current(void)
{
    return __atomic_load_n(&noted_generation, __ATOMIC_ACQUIRE) == PEEK(modules_generation);
}

void modules_note(struct thread *self, uintptr_t address)
{
    if (is_current() && find_noted(address))
        return;
    struct record_module module = {0};
    const char *path = platform_find_module(address, &module);
    if (!path || !latch_take_or_lose(&latch))
        return;
    if (!is_current()) {
        POKE(noted_count, 0);
        /* Pairs with the acquire in is_current(). */
        __atomic_store_n(&noted_generation, PEEK(modules_generation), __ATOMIC_RELEASE);
    }
    if (!find_noted(address)) {
        record_module(self, &module, make_absolute(path));
        add_noted(&module);
    }
    latch_drop(&latch);
}

void modules_note_frames(struct thread *self, const uint64_t *frames, unsigned count)
{
    struct span *last = NULL;
    for (unsigned i = 0; i < count; i++) {
        uintptr_t address = (uintptr_t)frames[i] - 1;
        if (last && span_holds(last, address))
            continue;
        modules_note(self, address);
        last = is_current() ? find_noted(address) : NULL;
    }
}

/* The images in which a variable, and the folder or the umask, were written among threads. */
static _Atomic uint32_t wrote_variable, wrote_files;

static void note_visited(uintptr_t address, void *self)
{
    /* Or each dlclose would record them all again. */
    static struct table visited;
    const char *path = platform_find_module(address, &(struct record_module){0});
    if (path && table_is_first_use(&visited, hash_mix(hash_text(path), runtime.image) | 1))
        modules_note(self, address);
}

void modules_note_bypassers(struct thread *self, bool of_files)
{
    _Atomic uint32_t *wrote = of_files ? &wrote_files : &wrote_variable;
    if (PEEK(*wrote) == runtime.image || runtime.image_flags & IMAGE_BUILD_TOOL)
        return;
    POKE(*wrote, runtime.image);
    platform_each_module(of_files ? MODULES_OF_ANY_IMPORTS : 0, note_visited, self);
}

void modules_note_late_bypassers(void)
{
    bool of_files = PEEK(wrote_files) == runtime.image;
    /* A forked child may have inherited the lock as held, and a long run has no room. */
    bool matters = (of_files || PEEK(wrote_variable) == runtime.image) && runtime_is_recording() &&
                   !runtime.is_forked && !long_run_has_begun();
    struct thread *self = matters ? thread_enter() : NULL;
    if (self)
        platform_each_module(MODULES_OPENED_LATER | (of_files ? MODULES_OF_ANY_IMPORTS : 0),
                             note_visited, self);
    thread_leave(self);
}

void modules_forget(void)
{
    atomic_fetch_add(&modules_generation, 1);
    unwind_forget();
}

void modules_after_fork(void)
{
    /* Another thread may have noted one after the fork's record, which the child does not share. */
    latch_reset(&latch);
    atomic_fetch_add(&modules_generation, 1);
}
