#include "audit/places.h"

#include "audit/origin.h"
#include "trace/hash.h"

/* What the writes with one stack share, whatever their names. */
struct call_path {
    struct origin origin;
    struct place *described; /* the latest that was given its callers */
};

/* Where the writes with one stack and one name go. */
struct destination {
    struct place *place; /* NULL if they are not the user's */
    struct place **candidates;
    size_t candidate_count;
};

static struct place *add_place(struct places *places, struct place model)
{
    VEC_PUSH(places->all, arena_copy(places->project->arena, &model, 1, sizeof model));
    return VEC_LAST(places->all);
}

static struct place *place_of_call(struct places *places, const struct rust_call *call)
{
    struct project *project = places->project;
    void **slot = map_place(&places->by_call, (const void *)&call, sizeof(struct rust_call *));
    if (!*slot)
        *slot = add_place(places, (struct place){.line = project_line_at(project, call->path,
                                                                         call->line, call->column),
                                                 .call = arena_text(project->arena, call->name),
                                                 .source = call});
    return *slot;
}

static struct place *place_of_line(struct places *places, const struct origin *origin,
                                   struct source_line line)
{
    struct arena *arena = places->project->arena;
    const char *program = origin->write->thread->image->executable;
    const char *key = line.path
                          ? arena_format(arena, "line %u %s %s", line.line, line.path, origin->call)
                          : arena_format(arena, "function %s %s",
                                         line.function ? line.function : program, origin->call);
    void **slot = map_place(&places->by_line, key, strlen(key));
    if (!*slot)
        *slot = add_place(places, (struct place){.line = line, .call = origin->call});
    return *slot;
}

/* The line of a macro from another crate is that of its use. */
static const struct rust_call *call_in_macro(struct places *places, const struct origin *origin)
{
    struct project *project = places->project;
    const char *text = source_tree_line(project->tree, origin->line->file, origin->line->line);
    const struct rust_call *found = NULL;
    VEC_EACH (call, places->sources.calls) {
        if (!text || !(*call)->macro || !origin_fits(origin, *call) ||
            !strstr(text, arena_format(project->arena, "%s!", (*call)->macro)))
            continue;
        if (found)
            return NULL;
        found = *call;
    }
    return found;
}

static struct place *place_by_line(struct places *places, const struct origin *origin)
{
    struct source_line line = project_line_of(places->project, origin->line);
    rust_call_list calls = rust_sources_of_file(&places->sources, line.path);
    const struct rust_call *call = origin_call_at(origin, &calls, &line);
    if (!call)
        call = call_in_macro(places, origin);
    if (!call && origin->is_in_std && !origin->through && origin->line == origin->caller)
        VEC_PUSH(places->changed_files, line.path);
    struct place *place = call ? place_of_call(places, call) : place_of_line(places, origin, line);
    if (!place->line.function && place->line.line == line.line)
        place->line.function = line.function;
    return place;
}

static void add_callers(struct places *places, struct place *place, const struct origin *origin)
{
    struct project *project = places->project;
    const struct frame *callee = NULL;
    bool has_caller = false;
    for (size_t i = 0; i < origin->stack.depth; i++) {
        const struct frame *frame = &origin->stack.frames[i];
        if (!frame_is_users_line(frame))
            continue;
        struct source_line line = project_line_of(project, frame);
        bool is_place =
            line.line >= place->line.line && place->line.path &&
            line.line <= (place->source ? place->source->last_line : place->line.line) &&
            strcmp(line.path, place->line.path) == 0;
        if (!is_place && !has_caller &&
            !(callee && labels_is_around_closure(frame->function, callee->function))) {
            VEC_PUSH(place->callers, source_line_text(project->arena, &line));
            has_caller = true;
        }
        rust_call_list calls = rust_sources_of_file(&places->sources, line.path);
        VEC_EACH (call, calls) {
            const char *crate = (*call)->crate;
            if (callee && (*call)->line == line.line &&
                (!crate || (callee->function && starts_with(callee->function, crate))))
                place_of_call(places, *call)->leads_to_another = true;
        }
        callee = frame;
    }
}

/* A write with no line from any other program is none of the user's business. */
static bool is_users_program(const struct project *project, const struct image *image)
{
    const struct image *parent = image->started_by ? image->started_by->thread->image : NULL;
    bool is_command = image->record->pid == image->model->images.items[0]->record->pid;
    return path_below(image->executable, project->checkout) ||
           is_cargo_test_name(path_base(image->executable)) || image_is_build_script(image) ||
           is_command || (parent && strcmp(path_base(parent->executable), "cargo") == 0);
}

/* With no line to go by, a write is a call's only if no other can have made it. */
static struct destination place_by_elimination(struct places *places, const struct origin *origin)
{
    const struct image *image = origin->write->thread->image;
    VEC(struct place *) found = {0};
    VEC_EACH (call, places->sources.calls) {
        if (origin_may_be(origin, *call))
            VEC_PUSH(found, place_of_call(places, *call));
    }
    struct destination destination = {0};
    if (found.count == 1 && origin_is_shown_by(origin, found.items[0]->source)) {
        destination.place = found.items[0];
    } else if (found.count || !image_is_build_script(image)) {
        destination.candidate_count = found.count;
        destination.candidates = arena_copy(places->project->arena, (const void *)found.items,
                                            found.count, sizeof(struct place *));
        destination.place = place_of_line(
            places, origin,
            project_line_of(places->project, origin->line ? origin->line : origin->caller));
        if (origin->caller || found.count)
            VEC_PUSH(places->lineless_programs, image->executable);
    }
    VEC_FREE(found);
    return destination;
}

static struct destination find_destination(struct places *places, struct call_path *path,
                                           const struct access *write)
{
    struct origin origin = path->origin;
    origin.write = write;
    struct destination destination = {0};
    bool lacks_line = origin.caller ? origin.line != origin.caller : !origin.line;
    if (lacks_line && (origin.caller || origin.is_in_std) &&
        is_users_program(places->project, write->thread->image))
        destination = place_by_elimination(places, &origin);
    else if (origin.line)
        destination.place = place_by_line(places, &origin);
    if (destination.place && destination.place != path->described)
        add_callers(places, path->described = destination.place, &origin);
    return destination;
}

static struct call_path *path_of(struct places *places, struct write write)
{
    const struct access *access = write.access;
    const struct record_thread_start *start = access->thread->start;
    uint64_t key[] = {access_stack_hash(access), hash_text(access->thread->image->executable),
                      start ? hash_words(0, start_frames(start), start->frame_count) : 0,
                      access->op, (uintptr_t)write.recording};
    void **slot = map_place(&places->by_stack, key, sizeof key);
    if (!*slot)
        *slot = arena_copy(places->project->arena, &(struct call_path){.origin = origin_of(access)},
                           1, sizeof(struct call_path));
    return *slot;
}

static void add_write(struct places *places, struct write write)
{
    const struct access *access = write.access;
    struct call_path *path = path_of(places, write);
    uint64_t key[] = {(uintptr_t)path, hash_text(access->name)};
    void **slot = map_place(&places->by_name, key, sizeof key);
    if (!*slot) {
        struct destination found = find_destination(places, path, access);
        *slot = arena_copy(places->project->arena, &found, 1, sizeof found);
    }
    const struct destination *destination = *slot;
    if (destination->place)
        VEC_PUSH(destination->place->writes, write);
    for (size_t i = 0; i < destination->candidate_count; i++)
        VEC_PUSH(destination->candidates[i]->unplaced, write);
}

/* The user's own program may be named like a tool, as a subcommand of cargo's is. */
static bool may_be_users_tool(const struct image *image)
{
    return image_is_build_script(image) ||
           (image_is_tool(image) && strstr(image->executable, "/target/"));
}

void places_add_writes(struct places *places, const struct recording *recording)
{
    VEC_EACH (image, recording->model->images) {
        if (!recording_covers(recording, *image) && !may_be_users_tool(*image))
            continue;
        VEC_EACH (access, (*image)->accesses) {
            if (op_writes_variable((*access)->op))
                add_write(places, (struct write){*access, recording});
        }
    }
}

void places_add_rest(struct places *places)
{
    VEC_EACH (call, places->sources.calls)
        place_of_call(places, *call);
}

void places_free(struct places *places)
{
    VEC_EACH (place, places->all) {
        VEC_FREE((*place)->writes);
        VEC_FREE((*place)->unplaced);
        VEC_FREE((*place)->callers);
    }
    VEC_FREE(places->all);
    VEC_FREE(places->lineless_programs);
    VEC_FREE(places->changed_files);
    map_free(&places->by_call);
    map_free(&places->by_line);
    map_free(&places->by_stack);
    map_free(&places->by_name);
    rust_sources_free(&places->sources);
}
