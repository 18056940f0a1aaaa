#include "analysis/model/names.h"

#include "analysis/model/script_lines.h"

#include <inttypes.h>

#include "trace/python_names.h"

static const struct frame presumed_site = {.function = "os.environ, which any test may read"};

static const struct frame *frames_at(const struct image *image, uint64_t address, uint32_t seq,
                                     size_t *count)
{
    const struct module *module = image_module(image, address, seq);
    if (module)
        return symbols_frames(module->file, address - module->record->bias, count);
    *count = 1;
    const struct frame *line = script_lines_frame(image->model, address);
    return line ? line
                : arena_copy(&image->model->arena, &(struct frame){.address = address}, 1,
                             sizeof(struct frame));
}

const struct frame *names_stack(const struct image *image, const uint64_t *frames, size_t count,
                                uint32_t seq, size_t *depth)
{
    VEC(struct frame) all = {0};
    for (size_t i = 0; i < count; i++) {
        size_t inlined;
        const struct frame *found = frames_at(image, frames[i] - 1, seq, &inlined);
        for (size_t f = 0; f < inlined; f++)
            VEC_PUSH(all, found[f]);
    }
    *depth = all.count;
    const struct frame *stack =
        arena_copy(&image->model->arena, all.items, all.count, sizeof *stack);
    VEC_FREE(all);
    return stack;
}

const struct frame *names_access_stack(const struct access *access, size_t *depth)
{
    if (access_is_presumed(access)) {
        *depth = 1;
        return &presumed_site;
    }
    const struct thread *thread = access->thread;
    const struct image *image = thread->image;
    const struct frame *stack =
        names_stack(image, access->frames, access->depth, access->seq, depth);
    if (!thread->start || !thread->start->routine || image->host & (HOST_RUST | HOST_GO))
        return stack;

    /* A routine that ends in a tail call has left the stack by the time of the access. */
    size_t count;
    const struct frame *entry = frames_at(image, thread->start->routine, access->seq, &count);
    entry += count - 1;
    for (size_t i = 0; entry->function && i < *depth; i++) {
        if (stack[i].function && strcmp(stack[i].function, entry->function) == 0)
            return stack;
    }
    if (!entry->function || !entry->is_user)
        return stack;
    struct frame *longer = arena_allocate(&image->model->arena, *depth + 1, sizeof *longer);
    size_t before = *depth;
    while (before && !stack[before - 1].is_user)
        before--;
    memcpy(longer, stack, before * sizeof *stack);
    longer[before] = *entry;
    memcpy(longer + before + 1, stack + before, (*depth - before) * sizeof *stack);
    ++*depth;
    return longer;
}

const char *names_function(const struct image *image, uint64_t frame, uint32_t seq)
{
    const struct module *module = image_module(image, frame - 1, seq);
    return module ? symbols_function(module->file, frame - 1 - module->record->bias) : NULL;
}

static bool is_in_libc(const struct access *access, uint32_t index)
{
    const struct module *module =
        image_module(access->thread->image, access->frames[index] - 1, access->seq);
    return module && module->record->head.flags & MODULE_LIBC;
}

const struct frame *names_site(const struct access *access)
{
    static const struct frame nowhere;
    if (access_is_presumed(access))
        return &presumed_site;
    const struct frame *caller = NULL;
    for (uint32_t i = 0; i < access->depth; i++) {
        if (is_in_libc(access, i))
            continue;
        size_t count;
        const struct frame *frames =
            frames_at(access->thread->image, access->frames[i] - 1, access->seq, &count);
        for (size_t f = 0; f < count; f++) {
            if (frames[f].is_user)
                return &frames[f];
        }
        caller = caller ? caller : frames;
    }
    return caller ? caller : &nowhere;
}

const char *names_libc_entry(const struct access *access)
{
    if (!(access->flags & ACCESS_IN_LIBC))
        return NULL;
    uint32_t outermost = 0;
    while (outermost + 1 < access->depth && is_in_libc(access, outermost + 1))
        outermost++;
    const char *name =
        access->depth && is_in_libc(access, outermost)
            ? names_function(access->thread->image, access->frames[outermost], access->seq)
            : NULL;
    while (name && *name == '_')
        name++;
    if (name && *name)
        return name;
    /* glibc's localtime, localtime_r and gmtime_r end in a tail call, and so leave the stack. */
    return strcmp(access->name, "TZ") == 0 ? "localtime or gmtime" : "libc";
}

uint64_t names_script_place(const struct access *read)
{
    for (uint32_t i = 0; i < read->depth; i++) {
        const struct frame *line =
            script_lines_frame(read->thread->image->model, read->frames[i] - 1);
        if (!line || !script_file_is_of_mappings(line->file))
            return line ? read->frames[i] : 0;
    }
    return 0;
}

static const char *thread_label(const struct thread *thread)
{
    const struct image *image = thread->image;
    if (thread->name && !(thread->test && thread->test->head == thread))
        return thread->name;
    if (!thread->start || !thread->start->routine ||
        image->host & (HOST_RUST | HOST_GO | HOST_PYTHON))
        return NULL;
    size_t count;
    const struct frame *entry =
        frames_at(image, thread->start->routine, thread->start->head.seq, &count);
    return entry[count - 1].is_user ? entry[count - 1].function : NULL;
}

/* All at once, since threads that would share a name are numbered in the order of their creation.
 */
static void name_threads(const struct image *image)
{
    struct arena *arena = &image->model->arena;
    struct map counts = {0};
    VEC_EACH (each, image->threads) {
        const struct thread *thread = *each;
        const struct harness *harness = image->harness;
        const struct party *test =
            harness->tests_own_threads || harness->tests_are_spans ? thread->test : NULL;
        void **place = map_place(&image->model->thread_names, each, sizeof(struct thread *));
        const char *label = thread_label(thread);
        if (thread->id == 1 || (test && test->head == thread)) {
            *place = arena_text(arena, test ? test->name : "main thread");
            continue;
        }
        char *name = arena_format(arena, "%s%sthread%s%s", test ? test->name : "", test ? ", " : "",
                                  label ? " " : "", label ? label : "");
        void **count = map_place(&counts, name, strlen(name));
        if (!*count)
            *count = arena_allocate(arena, 1, sizeof(uint32_t));
        uint32_t number = ++*(uint32_t *)*count;
        *place = label && number == 1 ? name : arena_format(arena, "%s #%" PRIu32, name, number);
    }
    map_free(&counts);
}

const char *names_party(const struct party *party)
{
    const struct image *image = party->head->image;
    if (party->is_test)
        return party->name;
    if (party->head->span_start)
        return party->head->test->name;
    if (!map_get(&image->model->thread_names, &party->head, sizeof(struct thread *)))
        name_threads(image);
    return map_get(&image->model->thread_names, &party->head, sizeof(struct thread *));
}

const char *names_lock(const struct image *image, const char *name)
{
    /* cargo names a binary after its crate, with a hash behind a hyphen. */
    const char *program = path_base(image->executable);
    size_t length = strcspn(name, ":");
    bool own_crate = image->host & HOST_RUST && starts_with(name + length, "::") &&
                     strncmp(program, name, length) == 0 &&
                     (!program[length] || program[length] == '-');
    return own_crate ? name + length + 2 : name;
}
