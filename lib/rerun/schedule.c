#include "rerun/schedule.h"

#include "analysis/model/names.h"
#include "rerun/harness.h"

void schedule_free(struct schedule *schedule)
{
    VEC_FREE(schedule->parties);
    VEC_FREE(schedule->steps);
    VEC_FREE(schedule->hidden);
    VEC_FREE(schedule->sights);
    *schedule = (struct schedule){0};
}

uint64_t party_lineage(const struct party *party)
{
    const struct thread *head = party->head;
    if (thread_is_test(head))
        return hash_text(head->test->name);
    return head->start ? head->start->lineage : MAIN_LINEAGE;
}

uint64_t party_recorded_time(const struct party *party)
{
    const struct thread *head = party->head;
    const struct image *image = head->image;
    uint32_t ended = party->is_test ? party->ended : head->end ? head->end->seq : 0;
    uint64_t start = image_time_at(image, party->is_test ? party->began
                                          : head->start  ? head->start->head.seq
                                                         : 0);
    uint64_t end = image_time_at(image, ended ? ended : UINT32_MAX);
    return end > start ? end - start : 0;
}

int compare_party_times(const void *left, const void *right)
{
    const struct party *a = *(struct party *const *)left, *b = *(struct party *const *)right;
    int order = COMPARE(party_recorded_time(b), party_recorded_time(a));
    return order ? order : COMPARE(a->began, b->began);
}

int compare_party_names(const void *left, const void *right)
{
    return strcmp((*(struct party *const *)left)->name, (*(struct party *const *)right)->name);
}

uint32_t schedule_add_party(struct schedule *schedule, uint32_t group, const struct party *party)
{
    const struct image *image = party->head->image;
    const struct party *test = party->is_test ? party : party->head->test;
    test = rerun_harness_of(image) ? test : NULL;
    group = group == NEW_GROUP ? schedule->group_count++ : group;
    VEC_PUSH(schedule->parties,
             (struct scheduled_party){test ? test->name : NULL,
                                      party->is_test ? 0 : party_lineage(party), group});

    /* A thread may not even start until its test, or its program, is well under way. */
    uint64_t time = image->is_endless
                        ? image->warm_up
                        : party_recorded_time(test ? test : &image_thread(image, 1)->self);
    schedule->slowest_party = time > schedule->slowest_party ? time : schedule->slowest_party;
    schedule->all_parties = test ? schedule->all_parties + time : time;
    return group;
}

void schedule_add_step(struct schedule *schedule, uint32_t group, struct step step)
{
    step.group = group;
    VEC_PUSH(schedule->steps, step);
}

void schedule_run_to_end(struct schedule *schedule, uint32_t group)
{
    schedule_add_step(schedule, group, (struct step){.point = POINT_END});
}

void schedule_add_turn(struct schedule *schedule, const struct party *test)
{
    schedule_run_to_end(schedule, schedule_add_party(schedule, NEW_GROUP, test));
}

struct schedule pair_schedule(const struct party *paused, struct step step,
                              const struct party *running)
{
    struct schedule schedule = {0};
    schedule_add_step(&schedule, schedule_add_party(&schedule, NEW_GROUP, paused), step);
    schedule_add_turn(&schedule, running);
    return schedule;
}

void schedule_append(struct schedule *schedule, const struct schedule *more)
{
    uint32_t first = schedule->group_count;
    VEC_EACH (party, more->parties) {
        VEC_PUSH(schedule->parties, *party);
        VEC_LAST(schedule->parties).group += party->group == NO_GROUP ? 0 : first;
    }
    VEC_EACH (step, more->steps) {
        schedule_add_step(schedule, first + step->group, *step);
        VEC_LAST(schedule->steps).hands_over += step->hands_over ? first : 0;
    }
    VEC_EACH (hidden, more->hidden)
        VEC_PUSH(schedule->hidden, *hidden);
    VEC_EACH (sight, more->sights)
        VEC_PUSH(schedule->sights,
                 (struct sight){first + sight->group, sight->resource, sight->reads});
    schedule->blind = more->blind;
    schedule->blind.group += first;
    schedule->flags |= more->flags;
    schedule->group_count += more->group_count;
    schedule->all_parties += more->all_parties;
    if (more->slowest_party > schedule->slowest_party)
        schedule->slowest_party = more->slowest_party;
}

void schedule_narrow(struct schedule *schedule, const struct map *tests)
{
    bool *is_left = must_allocate(schedule->group_count, sizeof *is_left);
    size_t parties = 0, steps = 0;
    VEC_EACH (party, schedule->parties) {
        if (!party->lineage && !map_get(tests, party->test, strlen(party->test)))
            continue;
        schedule->parties.items[parties++] = *party;
        if (party->group != NO_GROUP)
            is_left[party->group] = true;
    }
    VEC_EACH (step, schedule->steps) {
        if (is_left[step->group] || schedule->flags & PLAN_BY_ARRIVAL)
            schedule->steps.items[steps++] = *step;
    }
    schedule->parties.count = parties;
    schedule->steps.count = steps;
    if (schedule->all_parties > parties * schedule->slowest_party)
        schedule->all_parties = parties * schedule->slowest_party;
    free(is_left);
}

const struct schedule *schedule_keep(struct arena *arena, const struct schedule *schedule)
{
    struct schedule *kept = arena_copy(arena, schedule, 1, sizeof *schedule);
    kept->parties.items = arena_copy(arena, schedule->parties.items, schedule->parties.count,
                                     sizeof(struct scheduled_party));
    kept->steps.items =
        arena_copy(arena, schedule->steps.items, schedule->steps.count, sizeof(struct step));
    kept->hidden.items = NULL;
    kept->hidden.count = 0;
    kept->sights.items = NULL;
    kept->sights.count = 0;
    return kept;
}

/* The calls of TARGET's party among ACCESSES that pass one of POINTS before it does. */
static uint32_t calls_before(const access_list *accesses, const struct access *target,
                             unsigned points, bool names_resource, bool by_thread)
{
    const struct party *party = access_party(target, by_thread);
    enum libc_kind libc = target->thread->image->record->libc;
    uint32_t calls = 0;
    for (size_t i = 0; i < accesses->count && accesses->items[i]->seq < target->seq; i++) {
        const struct access *access = accesses->items[i];
        if (access_party(access, by_thread) == party &&
            points_passed(libc, access->op, access->record->effect, names_resource) & points)
            calls += access->calls;
    }
    return calls;
}

struct step step_after(struct locksets *locksets, const struct access *access, const char *resource,
                       bool by_thread)
{
    const struct image *image = access->thread->image;
    const struct resource *named = image_resource(image, resource);
    enum point point = point_of_op(access->op);
    uint32_t earlier =
        calls_before(&image->wide_accesses, access, 1U << point, false, by_thread) +
        (named ? calls_before(&named->accesses, access, 1U << point, true, by_thread) : 0);
    return (struct step){.point = point,
                         .ordinal = earlier + 1,
                         .resource = resource,
                         .under_std_lock = locksets && lockset_has_std_lock(locksets, access)};
}

struct step step_before(const struct access *access, bool by_thread)
{
    const struct resource *named = image_resource(access->thread->image, access->name);
    unsigned points = 1U << POINT_READ | 1U << POINT_WRITE;
    uint32_t earlier = named ? calls_before(&named->accesses, access, points, true, by_thread) : 0;
    return (struct step){.point = POINT_ARRIVAL, .ordinal = earlier + 1, .resource = access->name};
}

struct step step_before_fork(const struct access *fork, bool by_thread)
{
    struct step step = {.point = POINT_ARRIVAL, .ordinal = 1, .resource = FORK_RESOURCE};
    VEC_EACH (access, fork->thread->image->wide_accesses)
        step.ordinal += (*access)->op == OP_FORK && (*access)->seq < fork->seq &&
                        access_party(*access, by_thread) == access_party(fork, by_thread);
    return step;
}

struct step step_inside_move(const struct access *access, bool by_thread)
{
    const access_list *all = &access->thread->image->accesses;
    return (struct step){.point = POINT_MOVE,
                         .ordinal =
                             calls_before(all, access, 1U << POINT_MOVE, false, by_thread) + 1,
                         .resource = access->name};
}

static bool is_in_std_env(const struct access *access, uint64_t frame)
{
    const char *function = names_function(access->thread->image, frame, access->seq);
    return function && starts_with(function, "std::sys::");
}

uint64_t access_signature(const struct access *access)
{
    uint64_t name = access->kind == ACCESS_KIND_CHILD ? 0 : hash_text(access->name);
    /* Rust's std calls libc from more than one place, as when it has had to wait for its lock. */
    struct access callers = *access;
    while (callers.depth > 1 && access->thread->image->host & HOST_RUST &&
           is_in_std_env(access, *callers.frames)) {
        callers.frames++;
        callers.depth--;
    }
    return hash_mix(hash_mix(name, access->op), access_stack_hash(&callers));
}

bool scheduled_party_is(const struct scheduled_party *party, const char *test)
{
    return test && party->test && strcmp(party->test, test) == 0;
}

typedef VEC(char) text_area;

/* Offset 0 of the area holds the empty text. */
static uint32_t add_text(text_area *texts, size_t start, const char *text)
{
    size_t offset = text ? texts->count : 0;
    for (size_t i = 0; text && i <= strlen(text); i++)
        VEC_PUSH(*texts, text[i]);
    return (uint32_t)(start + offset);
}

static struct plan_step plan_step_of(text_area *texts, size_t start, const struct step *step)
{
    return (struct plan_step){.group = step->group,
                              .point = step->point,
                              .ordinal = step->ordinal,
                              .resource = add_text(texts, start, step->resource),
                              .under_std_lock = step->under_std_lock,
                              .hands_over = step->hands_over,
                              .meets = step->meets};
}

struct plan *schedule_to_plan(const struct schedule *schedule, const char *program,
                              uint64_t patience)
{
    size_t start = sizeof(struct plan) + schedule->parties.count * sizeof(struct plan_party) +
                   schedule->steps.count * sizeof(struct plan_step) +
                   schedule->hidden.count * sizeof(struct plan_hidden) +
                   schedule->hidden.count * schedule->group_count * sizeof(uint32_t);
    text_area texts = {0};
    add_text(&texts, start, "");
    struct plan *plan = must_allocate(1, start);
    *plan = (struct plan){.magic = PLAN_MAGIC,
                          .patience = patience,
                          .flags = schedule->flags,
                          .party_count = (uint32_t)schedule->parties.count,
                          .step_count = (uint32_t)schedule->steps.count,
                          .hidden_count = (uint32_t)schedule->hidden.count,
                          .group_count = schedule->group_count};
    plan->program = add_text(&texts, start, program);
    plan->blind = plan_step_of(&texts, start, &schedule->blind);
    struct plan_party *parties = (void *)(plan + 1);
    VEC_EACH (party, schedule->parties)
        *parties++ =
            (struct plan_party){party->lineage, party->group, add_text(&texts, start, party->test)};
    struct plan_step *steps = (void *)parties;
    VEC_EACH (step, schedule->steps)
        *steps++ = plan_step_of(&texts, start, step);
    struct plan_hidden *hidden = (void *)steps;
    VEC_EACH (each, schedule->hidden)
        *hidden++ = (struct plan_hidden){add_text(&texts, start, each->resource),
                                         each->shared_writes, each->spares_names};
    uint32_t *sights = (void *)hidden;
    VEC_EACH (sight, schedule->sights) {
        for (size_t i = 0; i < schedule->hidden.count; i++) {
            if (strcmp(schedule->hidden.items[i].resource, sight->resource) == 0)
                sights[sight->group * schedule->hidden.count + i] = sight->reads;
        }
    }

    plan->size = (uint32_t)(start + texts.count);
    plan = must_resize(plan, 1, plan->size);
    memcpy((char *)plan + start, texts.items, texts.count);
    VEC_FREE(texts);
    return plan;
}

void plan_watch_changes(struct plan *plan, const struct image *image)
{
    VEC_EACH (resource, image->resources) {
        unsigned bit = plan_watch_bit((*resource)->name, strlen((*resource)->name));
        plan->watched[bit / 64] |= (uint64_t)(*resource)->written << bit % 64;
    }
}
