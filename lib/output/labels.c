#include "output/labels.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    MOST_FALLBACK_FRAMES = 3,
    MOST_CALLERS = 2,
    MOST_LOCKS = 4
};

const char *labels_time(struct labels *labels, int64_t unix_time)
{
    char text[64];
    struct tm parts;
    bool is_known = unix_time && gmtime_r(&(time_t){(time_t)unix_time}, &parts) &&
                    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return is_known ? arena_text(&labels->arena, text) : NULL;
}

const char *labels_kind(enum race_kind kind)
{
    static const char *const names[] = {
        [RACE_VALUE] = "value",      [RACE_MEMORY] = "memory", [RACE_LEAK] = "leak",
        [RACE_INHERIT] = "inherit",  [RACE_CACHED] = "cached", [RACE_FORK] = "fork",
        [RACE_DANGLING] = "dangling"};
    return names[kind];
}

const char *labels_evidence(enum evidence evidence)
{
    static const char *const names[] = {[EVIDENCE_PREDICTED] = "predicted",
                                        [EVIDENCE_OBSERVED] = "observed",
                                        [EVIDENCE_CONFIRMED] = "confirmed"};
    return names[evidence];
}

const char *labels_hazard(enum hazard hazard)
{
    static const char *const names[] = {[HAZARD_NONE] = "none",
                                        [HAZARD_WRONG_VALUE] = "wrong_value",
                                        [HAZARD_MISSED_ENTRY] = "missed_entry",
                                        [HAZARD_FAILED_START] = "failed_start",
                                        [HAZARD_HANG] = "hang",
                                        [HAZARD_CRASH] = "crash"};
    return names[hazard];
}

const char *labels_verdict(enum verdict_kind verdict)
{
    static const char *const names[] = {[VERDICT_NONE] = NULL,
                                        [VERDICT_CONFIRMED] = "confirmed",
                                        [VERDICT_GUARDED] = "guarded",
                                        [VERDICT_UNDECIDED] = "undecided",
                                        [VERDICT_UNNOTICED] = "unnoticed"};
    return names[verdict];
}

const char *labels_state(enum variable_state state)
{
    static const char *const names[] = {[VARIABLE_READ_ONLY] = "read-only",
                                        [VARIABLE_PRIVATE] = "private",
                                        [VARIABLE_GUARDED] = "guarded",
                                        [VARIABLE_SUSPECT] = "suspect",
                                        [VARIABLE_RACY] = "racy"};
    return names[state];
}

const char *labels_need(enum site_need need)
{
    static const char *const names[] = {
        [NEED_NOTHING] = "nothing",     [NEED_LOCK] = "lock",
        [NEED_SAME_LOCK] = "same_lock", [NEED_CHECK] = "check",
        [NEED_EXCLUSIVE] = "exclusive", [NEED_LONGER] = "longer",
        [NEED_RESTORE] = "restore",     [NEED_SETUP] = "setup",
        [NEED_JOIN] = "join",           [NEED_NO_CHANGE] = "no_change"};
    return names[need];
}

const char *labels_verb(const struct report_access *access)
{
    static const char *const verbs[][2] = {
        {"getenv", "read"},    {"secure_getenv", "read"}, {"setenv", "set"}, {"putenv", "put"},
        {"unsetenv", "unset"}, {"clearenv", "clear"},     {"path", "use"},   {"create", "make"},
    };
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (strcmp(access->op, verbs[i][0]) == 0)
            return verbs[i][1];
    return access->op;
}

const char *labels_count(struct labels *labels, uint64_t count, const char *noun)
{
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return arena_format(&labels->arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : plural);
}

const char *labels_list(struct labels *labels, const struct texts *texts, size_t most)
{
    size_t shown = texts->count < most ? texts->count : most;
    size_t size = 1;
    for (size_t i = 0; i < shown; i++)
        size += strlen(texts->items[i]) + strlen(", ");
    char *list = arena_allocate(&labels->arena, size, 1);
    char *end = list;
    for (size_t i = 0; i < shown; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), texts->items[i]);
    if (shown == texts->count)
        return list;
    return arena_format(&labels->arena, "%s and %zu more", list, texts->count - shown);
}

bool labels_is_new(struct map *seen, const char *label)
{
    void **place = map_place(seen, label, strlen(label));
    bool was_missing = !*place;
    *place = seen;
    return was_missing;
}

const char *labels_cut(struct labels *labels, const char *text, size_t most)
{
    if (strlen(text) <= most)
        return text;
    while (most && ((unsigned char)text[most] & 0xc0) == 0x80)
        most--;
    return arena_format(&labels->arena, "%.*s...", (int)most, text);
}

const char *path_below(const char *path, const char *folder)
{
    if (!folder || !*folder)
        return NULL;
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    if (strncmp(path, folder, length) != 0 || path[length] != '/')
        return NULL;
    path += length;
    while (*path == '/' || starts_with(path, "./"))
        path++;
    return *path ? path : NULL;
}

const char *labels_path(const struct labels *labels, const char *file)
{
    if (!file)
        return NULL;
    const char *shortest = file;
    VEC_EACH (run, labels->report->runs) {
        const char *below = path_below(file, run->folder);
        if (below && below > shortest)
            shortest = below;
    }
    return shortest;
}

const char *labels_place(struct labels *labels, const struct frame *frame)
{
    const char *file = labels_path(labels, frame->file);
    if (file && frame->line)
        return arena_format(&labels->arena, "%s:%u", file, frame->line);
    if (frame->function)
        return frame->function;
    if (frame->module)
        return arena_format(&labels->arena, "%s+0x%" PRIx64, path_base(frame->module),
                            frame->address);
    return arena_format(&labels->arena, "0x%" PRIx64, frame->address);
}

const char *labels_short_function(struct labels *labels, const char *function)
{
    const char *name = NULL;
    size_t nesting = 0;
    for (const char *at = function; *at; at++) {
        bool starts_part = at == function || at[-1] == ':' || at[-1] == ' ';
        if (strchr("<({[", *at))
            nesting++;
        else if (strchr(">)}]", *at) && nesting && at[-1] != '-')
            nesting--;
        else if (*at == ' ' && !nesting && name && at[-1] == ')')
            break; /* C++'s qualifiers follow */
        else if (!nesting && starts_part && *at != ':' && *at != ' ')
            name = at;
    }
    if (!name)
        return function;
    return arena_format(&labels->arena, "%.*s", (int)strcspn(name, ":<([ "), name);
}

static bool is_users(const struct frame *frame)
{
    return frame->is_user && (frame->function || frame->file);
}

/* Every stack ends in these, and in a stripped program they alone have names. */
static bool is_past_start_up(const struct frame *frame)
{
    const char *name = frame->function ? frame->function : "";
    return !starts_with(name, "__libc_start") && strcmp(name, "start_thread") != 0 &&
           !starts_with(name + strspn(name, "_"), "clone");
}

static bool is_named(const struct frame *frame)
{
    return frame->function && !strchr(frame->function, '{') && is_past_start_up(frame);
}

/* In an optimised Rust test these are all that is left around the call that the user wrote. */
static bool is_telling(const struct frame *frame)
{
    static const char *const plumbing[] = {"std::sys::", "std::rt::", "std::thread::", "std::panic",
                                           "core::",     "alloc::",   "test::"};
    const char *name = frame->function;
    if (!is_named(frame))
        return false;
    for (size_t i = 0; i < COUNT_OF(plumbing); i++)
        if (starts_with(name + (*name == '<'), plumbing[i]))
            return false;
    return true;
}

static bool is_unnamed_users(const struct frame *frame)
{
    return frame->is_user;
}

static bool is_any(const struct frame *frame)
{
    (void)frame;
    return true;
}

/* Code without debug information passes for the user's, though it is as likely a dependency's.
 * Where other frames have lines, only the innermost of those without is kept. */
static void prefer_lines(struct shown_frames *shown)
{
    size_t kept = 1;
    for (size_t i = 1; i < shown->count; i++) {
        if (shown->items[i]->line)
            shown->items[kept++] = shown->items[i];
    }
    shown->count = kept > 1 ? kept : shown->count;
}

struct shown_frames labels_frames(struct labels *labels, const struct report_access *access)
{
    static const struct {
        bool (*fits)(const struct frame *frame);
        size_t most;
    } choices[] = {
        {is_users, SIZE_MAX},
        {is_unnamed_users, MOST_FALLBACK_FRAMES},
        {is_telling, MOST_FALLBACK_FRAMES},
        {is_named, 1},
        {is_past_start_up, 1},
        {is_any, MOST_FALLBACK_FRAMES},
    };
    struct shown_frames shown = {0};
    shown.items = (const struct frame **)arena_allocate(&labels->arena, access->depth,
                                                        sizeof(const struct frame *));
    for (size_t choice = 0; choice < COUNT_OF(choices) && !shown.count; choice++)
        for (size_t i = 0; i < access->depth && shown.count < choices[choice].most; i++)
            if (choices[choice].fits(&access->stack[i]))
                shown.items[shown.count++] = &access->stack[i];
    prefer_lines(&shown);
    return shown;
}

const struct frame *labels_site_frame(struct labels *labels, const struct report_access *access)
{
    struct shown_frames frames = labels_frames(labels, access);
    if (frames.count > 1 && !frames.items[0]->line && frames.items[1]->is_user &&
        frames.items[1]->line)
        return frames.items[1];
    return frames.count ? frames.items[0] : NULL;
}

struct shown_frames labels_stack(struct labels *labels, const struct report_access *access)
{
    struct shown_frames shown = {(const struct frame **)arena_allocate(
                                     &labels->arena, access->depth, sizeof(const struct frame *)),
                                 0};
    bool is_past_users = false;
    for (size_t i = 0; i < access->depth; i++) {
        const struct frame *frame = &access->stack[i];
        is_past_users |= frame->is_user;
        if (shown.count &&
            labels_is_around_closure(frame->function, shown.items[shown.count - 1]->function))
            continue;
        if (frame->is_user || (!is_past_users && !frame_is_stds(frame) && is_past_start_up(frame)))
            shown.items[shown.count++] = frame;
    }
    return shown;
}

/* A line of libc's or std's source says less to the user than the function's name. */
static const char *step_name(struct labels *labels, const struct frame *frame)
{
    return !frame->is_user && frame->function ? frame->function : labels_place(labels, frame);
}

/* The length of a Rust function's name without the closures and async blocks inside it. */
static size_t outer_length(const char *function)
{
    const char *closure = strstr(function, "::{");
    while (closure && starts_with(closure, "::{impl"))
        closure = strstr(closure + 1, "::{");
    return closure ? (size_t)(closure - function) : strlen(function);
}

bool labels_is_around_closure(const char *caller, const char *callee)
{
    return caller && callee && (caller[outer_length(caller)] || callee[outer_length(callee)]) &&
           outer_length(caller) == outer_length(callee) &&
           strncmp(caller, callee, outer_length(caller)) == 0;
}

const char *labels_call_path(struct labels *labels, const struct report_access *access)
{
    struct shown_frames frames = labels_frames(labels, access);
    if (!frames.count)
        return "(no stack)";

    const struct frame *top = frames.items[0];
    VEC(const char *) callers = {0};
    const char *path = step_name(labels, top);
    const char *previous = path;
    for (size_t i = 1; i < frames.count; i++) {
        const char *place = step_name(labels, frames.items[i]);
        if (!labels_is_around_closure(frames.items[i]->function, frames.items[i - 1]->function) &&
            strcmp(place, previous) != 0)
            VEC_PUSH(callers, place);
        previous = place;
    }

    if (callers.count && top->function && path != top->function)
        path = arena_format(&labels->arena, "%s  %s", path,
                            labels_short_function(labels, top->function));
    for (size_t i = 0; i < callers.count; i++) {
        if (i + 1 < MOST_CALLERS || i + 1 == callers.count)
            path = arena_format(&labels->arena, "%s  <- %s", path, callers.items[i]);
        else if (i + 1 == MOST_CALLERS)
            path = arena_format(&labels->arena, "%s  <- ...", path);
    }
    VEC_FREE(callers);
    return path;
}

const char *labels_call_site(struct labels *labels, const struct report_access *access)
{
    const struct frame *top = labels_site_frame(labels, access);
    if (!top)
        return "(no stack)";
    const char *place = step_name(labels, top);
    /* A test's own function is named by its party. */
    if (!top->function || place == top->function ||
        (access->test && strcmp(labels_short_function(labels, access->test),
                                labels_short_function(labels, top->function)) == 0))
        return place;
    return arena_format(&labels->arena, "%s  %s", place,
                        labels_short_function(labels, top->function));
}

bool labels_is_incidental(const struct report_access *access, const struct lock_ref *lock)
{
    bool has_better = false;
    for (size_t i = 0; i < access->held.count; i++)
        has_better |= access->held.items[i].certain && lock_can_serve(&access->held.items[i]);
    return has_better && !lock_can_serve(lock);
}

/* NAMES, with serial_test's attribute as the source has it. */
static const char *lock_list(struct labels *labels, const struct report_access *access,
                             const struct texts *names, bool certain)
{
    struct texts shown = {arena_allocate(&labels->arena, access->held.count, sizeof *shown.items),
                          0};
    bool differs = false;
    for (size_t i = 0; i < access->held.count; i++) {
        const struct lock_ref *lock = &access->held.items[i];
        bool is_left_out = !labels->options->verbose && labels_is_incidental(access, lock);
        differs |= lock->key || is_left_out;
        if (lock->certain == certain && !is_left_out)
            shown.items[shown.count++] = lock_label(&labels->arena, lock);
    }
    return labels_list(labels, differs ? &shown : names, MOST_LOCKS);
}

const char *labels_locks(struct labels *labels, const struct report_access *access)
{
    if (access->only_in_rerun)
        return "seen only in a rerun";
    const char *held = lock_list(labels, access, &access->locks, true);
    const char *doubtful = lock_list(labels, access, &access->doubtful_locks, false);
    if (*held && *doubtful)
        return arena_format(&labels->arena, "holds %s; may hold %s", held, doubtful);
    if (*doubtful)
        return arena_format(&labels->arena, "may hold %s", doubtful);
    return arena_format(&labels->arena, "holds %s", *held ? held : "no lock");
}

size_t labels_party_end(const struct finding *finding, size_t first)
{
    size_t end = first + 1;
    while (end < finding->access_count &&
           strcmp(finding->accesses[end].party, finding->accesses[first].party) == 0)
        end++;
    return end;
}
