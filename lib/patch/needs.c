#include "patch/needs.h"

#include <string.h>

#include "base/sets.h"
#include "patch/set_up.h"
#include "trace/hash.h"

typedef VEC(const struct report_access *) access_refs;

/* One finding with all that the report shows of its resources. */
struct sighting {
    const struct report *report;
    const struct finding *finding;
    access_refs accesses;
    struct workspace *workspace;
    struct arena *arena;
};

/* A lock in fewer than two tests, or in no writer, keeps nothing apart. */
bool need_can_be_met(const struct need *need)
{
    bool has_writer = false;
    VEC_EACH (part, need->parts)
        has_writer |= part->writes;
    return need->remedy != REMEDY_NONE && need->parts.count >= 2 && has_writer;
}

bool need_locks_test(const struct need *need, const char *test)
{
    bool locks = false, shares = false;
    item_list functions = {0};
    VEC_EACH (part, need->parts) {
        locks |= strcmp(part->test, test) == 0;
        VEC_EACH (function, part->functions)
            shares |= item_has_instances(*function);
    }
    if (shares && !locks)
        crate_find_test(need->crate, test, &functions);
    VEC_EACH (part, need->parts) {
        VEC_EACH (function, functions)
            locks |= items_have(&part->functions, *function);
    }
    VEC_FREE(functions);
    return locks && need_can_be_met(need);
}

bool need_may_join_test(const struct need *need, const char *test)
{
    return need_can_be_met(need) && need->remedy != REMEDY_OWN_LOCK &&
           texts_have(&(struct texts){need->lock_holders.items, need->lock_holders.count}, test);
}

void need_give_up(struct need *need, const char *why, const char *by_hand)
{
    need->remedy = REMEDY_NONE;
    need->obstacle = (struct obstacle){why, by_hand};
}

bool needs_test_may_panic(const struct needs *needs, const char *test, const struct item *function)
{
    return item_attribute(function, "should_panic") ||
           (map_get(&needs->failing_tests, test, strlen(test)) &&
            !map_get(&needs->victims, test, strlen(test)));
}

static bool has_frame(const struct report_access *access, const char *part)
{
    for (size_t i = 0; i < access->depth; i++) {
        if (access->stack[i].function && strstr(access->stack[i].function, part))
            return true;
    }
    return false;
}

static bool is_in_temp_env(const struct report_access *access)
{
    for (size_t i = 0; i < access->depth; i++) {
        const char *function = access->stack[i].function;
        if (function && starts_with(function + (*function == '<'), "temp_env::"))
            return true;
    }
    return false;
}

/* The system keeps only the start of a thread's name, which libtest takes from the test. */
static bool is_in_tests_thread(const struct report_access *access)
{
    return starts_with(access->party, access->thread);
}

static bool is_in_once(const struct report_access *access)
{
    return has_frame(access, "::Once::call") || has_frame(access, "::Once>::call") ||
           has_frame(access, "once_cell::imp::");
}

/* Any write can move the environment, so a memory race concerns every variable. */
static bool concerns(const struct finding *finding, const struct variable_use *use)
{
    return strcmp(use->program, finding->program) == 0 &&
           (finding->kind == RACE_MEMORY ? !is_kernel_resource(use->name)
                                         : texts_have(&finding->variables, use->name));
}

/* A finding shows only the accesses that race, and those of a limited number of parties. */
static access_refs gather_accesses(const struct report *report, const struct finding *finding)
{
    access_refs all = {0};
    for (size_t i = 0; i < finding->access_count; i++)
        VEC_PUSH(all, &finding->accesses[i]);
    for (size_t i = 0; i < finding->member_count; i++) {
        if (finding->members[i].access)
            VEC_PUSH(all, finding->members[i].access);
    }
    VEC_EACH (use, report->variables) {
        for (size_t i = 0; concerns(finding, use) && i < use->lane_count; i++) {
            for (size_t e = 0; e < use->lanes[i].event_count; e++)
                VEC_PUSH(all, &use->lanes[i].events[e].access);
        }
    }
    return all;
}

static struct part describe_part(const struct sighting *sighting, const struct member *member)
{
    struct part part = {.test = arena_text(sighting->arena, member->party),
                        .writes = member->writes};
    size_t inside = 0, outside = 0;
    VEC_EACH (access, sighting->accesses) {
        if (strcmp((*access)->party, member->party) != 0)
            continue;
        part.writes |= (*access)->writes;
        part.overrides |= (*access)->writes && !is_in_once(*access);
        part.temp_env_in_thread |= is_in_temp_env(*access) && !is_in_tests_thread(*access);
        ++*(is_in_temp_env(*access) ? &inside : &outside);
    }
    part.leaves = sighting->finding->kind == RACE_LEAK &&
                  strcmp(sighting->finding->write->party, member->party) == 0;
    part.in_temp_env = inside && !outside;
    for (size_t i = 0; i < member->locks.count; i++) {
        const struct lock_ref *lock = &member->locks.items[i];
        part.holds_a_lock_at_times |= lock->certain;
        text_list *list = lock->partly ? &part.partial_locks : &part.locks;
        if (!(lock->shared && part.writes))
            VEC_PUSH(*list, arena_text(sighting->arena, lock->name));
    }
    return part;
}

static void part_free(struct part *part)
{
    VEC_FREE(part->functions);
    VEC_FREE(part->locks);
    VEC_FREE(part->lasting);
    VEC_FREE(part->partial_locks);
}

/* Whether the need has grown. */
static bool add_part(const struct sighting *sighting, struct need *need,
                     const struct member *member)
{
    struct part part = describe_part(sighting, member);
    VEC_EACH (known, need->parts) {
        if (strcmp(known->test, part.test) == 0) {
            bool grew = (part.writes && !known->writes) || (part.leaves && !known->leaves);
            known->leaves |= part.leaves;
            known->writes |= part.writes;
            part_free(&part);
            return grew;
        }
    }
    /* A guard reads and may write what it puts back, so no other writer can stay outside. */
    bool is_involved = member->racing || part.writes || need->kind == RACE_LEAK;
    if (!is_involved ||
        !obstacles_place_test(sighting->workspace, need->crate, part.test, &part.functions)) {
        part_free(&part);
        return false;
    }
    VEC_PUSH(need->parts, part);
    return true;
}

static void note_set_up(const struct sighting *sighting, struct need *need,
                        const struct report_access *write)
{
    for (size_t i = 0; i < write->depth; i++) {
        const char *function = write->stack[i].function;
        const char *name = function ? strrchr(function, ':') : NULL;
        if (name)
            VEC_PUSH(need->set_up, arena_text(sighting->arena, name + 1));
    }
}

/* One that the closure makes by itself is not put back. */
static bool is_temp_envs_write(const struct report_access *write)
{
    size_t caller = 0;
    while (caller < write->depth && !write->stack[caller].is_user)
        caller++;
    return is_in_temp_env(&(struct report_access){.stack = write->stack, .depth = caller});
}

/* temp-env restores by itself, and restoring a variable that a Once has set would undo that. */
static void decide_on_restoring(const struct sighting *sighting, struct need *need)
{
    bool plain_write = false;
    VEC_EACH (each, sighting->accesses) {
        const struct report_access *access = *each;
        plain_write |= access->writes && !is_temp_envs_write(access);
        if (access->writes && is_in_once(access))
            note_set_up(sighting, need, access);
    }
    need->put_back = need->kind != RACE_MEMORY && (plain_write || need->kind == RACE_LEAK) &&
                     !need->set_up.count;
}

static struct part *part_of(struct need *need, const struct item *function)
{
    VEC_EACH (part, need->parts) {
        if (part->functions.items[0] == function)
            return part;
    }
    VEC_PUSH(need->parts, (struct part){.test = function->path});
    VEC_PUSH(VEC_LAST(need->parts).functions, function);
    return &VEC_LAST(need->parts);
}

/* A lock can keep a Once's write from moving the environment, but the value stays for all. */
static bool covers_set_up(const struct sighting *sighting, struct need *need)
{
    bool covered = false;
    item_list callers = {0};
    if (need->kind == RACE_MEMORY)
        set_up_find_callers(need->crate, &need->set_up, &callers);
    VEC_EACH (caller, callers) {
        if (workspace_holds(sighting->workspace, (*caller)->file))
            covered = part_of(need, *caller)->writes = true;
    }
    VEC_EACH (part, need->parts)
        covered |= part->overrides;
    VEC_FREE(callers);
    return covered;
}

static void note_suite_locks(const struct sighting *sighting, struct need *need)
{
    for (size_t i = 0; i < sighting->report->lock_count; i++) {
        const struct suite_lock *known = &sighting->report->locks[i];
        if (strcmp(known->program, sighting->finding->program) != 0)
            continue;
        VEC_PUSH(need->suite_locks, arena_text(sighting->arena, known->lock.name));
        for (size_t h = 0; h < known->holders.count; h++)
            VEC_PUSH(need->lock_holders, arena_text(sighting->arena, known->holders.items[h]));
    }
}

static uint64_t key_of_use(const struct item *function, const char *lock)
{
    const char *colon = strrchr(lock, ':');
    return hash_mix((uintptr_t)function, hash_text(colon ? colon + 1 : lock));
}

bool needs_use_lock(const struct needs *needs, const struct item *function, const char *name)
{
    return map_get(&needs->lock_uses, &(uint64_t){key_of_use(function, name)}, sizeof(uint64_t));
}

static void note_lock_uses(struct needs *needs, const struct crate *crate,
                           const struct sighting *sighting)
{
    VEC_EACH (need, needs->all) {
        if ((*need)->crate == crate)
            return;
    }
    VEC_EACH (use, sighting->report->lock_uses) {
        item_list functions = {0};
        if (strcmp(use->program, sighting->finding->program) == 0)
            crate_find_test(crate, use->test, &functions);
        VEC_EACH (function, functions)
            set_add_key(&needs->lock_uses, &(uint64_t){key_of_use(*function, use->lock)},
                        sizeof(uint64_t));
        VEC_FREE(functions);
    }
}

static struct need *find_need(const struct needs *needs, const struct crate *crate,
                              const struct finding *finding)
{
    VEC_EACH (need, needs->all) {
        if ((*need)->crate == crate && (*need)->kind == finding->kind &&
            strcmp((*need)->resource, finding->variable) == 0)
            return *need;
    }
    return NULL;
}

static void add_sighting(struct needs *needs, struct crate *crate, const struct sighting *sighting)
{
    const struct finding *finding = sighting->finding;
    struct need *need = find_need(needs, crate, finding);
    if (!need) {
        note_lock_uses(needs, crate, sighting);
        need = arena_allocate(&needs->arena, 1, sizeof *need);
        *need = (struct need){.crate = crate,
                              .program = arena_text(&needs->arena, finding->program),
                              .kind = finding->kind,
                              .resource = arena_text(&needs->arena, finding->variable),
                              .party_count = finding->parties.count};
        VEC_PUSH(needs->all, need);
        note_suite_locks(sighting, need);
        decide_on_restoring(sighting, need);
    }
    for (size_t i = 0; i < finding->member_count; i++)
        need->grew |= add_part(sighting, need, &finding->members[i]);
    for (size_t i = 0; i < finding->failing_test_count; i++) {
        const char *test = finding->failing_tests[i].test;
        if (test)
            *map_place(&needs->victims, test, strlen(test)) = needs;
    }
    need->parties_left += finding->parties.count;
    if (need->set_up.count && !covers_set_up(sighting, need))
        need_give_up(need, "it is set once for the whole suite, by whichever test comes first",
                     is_kernel_resource(need->resource)
                         ? "have the tests do without that set-up, or all call it first"
                         : "set it under [env] in .cargo/config.toml in place of that set-up, or "
                           "have every test that reads it call the set-up first");
}

static void choose_next_remedy(struct need *need)
{
    if (!need->parties_left || need->grew)
        return;
    if (need->remedy == REMEDY_CONVENTION)
        need->remedy = REMEDY_OWN_LOCK;
    else if (need->parties_left >= need->party_count)
        need->remedy = REMEDY_NONE;
}

bool needs_add(struct needs *needs, struct workspace *workspace, const struct report *report,
               const finding_list *findings, struct error *error)
{
    VEC_EACH (need, needs->all) {
        (*need)->grew = false;
        (*need)->parties_left = 0;
    }
    VEC_EACH (finding, *findings) {
        struct crate *crate;
        if (obstacles_beyond_locks(workspace, findings, *finding).because)
            continue;
        if (!workspace_find_crate(workspace, (*finding)->program, &crate, error))
            return false;
        struct sighting sighting = {report, *finding, gather_accesses(report, *finding), workspace,
                                    &needs->arena};
        if (crate)
            add_sighting(needs, crate, &sighting);
        VEC_FREE(sighting.accesses);
    }
    VEC_EACH (need, needs->all)
        choose_next_remedy(*need);
    return true;
}

bool needs_drop_conventions(struct needs *needs)
{
    bool dropped = false;
    VEC_EACH (need, needs->all) {
        dropped |= (*need)->remedy == REMEDY_CONVENTION;
        if ((*need)->remedy == REMEDY_CONVENTION)
            (*need)->remedy = REMEDY_OWN_LOCK;
    }
    return dropped;
}

static bool races_on(const struct needs *needs, const char *test, const char *resource)
{
    VEC_EACH (need, needs->all) {
        VEC_EACH (part, (*need)->parts) {
            if (strcmp((*need)->resource, resource) == 0 && strcmp(part->test, test) == 0)
                return true;
        }
    }
    return false;
}

bool needs_drop_restoring(struct needs *needs, const char *test)
{
    bool dropped = false;
    VEC_EACH (each, needs->all) {
        struct need *need = *each;
        if (test && !races_on(needs, test, need->resource))
            continue;
        dropped |= need->remedy == REMEDY_OWN_LOCK && (need->put_back || need->kind == RACE_LEAK);
        need->put_back = false;
        if (need->kind == RACE_LEAK && need->remedy != REMEDY_NONE)
            need_give_up(need, "the patch that put it back broke the build or a test", NULL);
    }
    return dropped;
}

const struct need *needs_find(const struct needs *needs, struct workspace *workspace,
                              const struct finding *finding)
{
    struct crate *crate;
    struct error ignored;
    workspace_find_crate(workspace, finding->program, &crate, &ignored);
    return find_need(needs, crate, finding);
}

void needs_free(struct needs *needs)
{
    VEC_EACH (need, needs->all) {
        VEC_EACH (part, (*need)->parts)
            part_free(part);
        VEC_FREE((*need)->parts);
        VEC_FREE((*need)->set_up);
        VEC_FREE((*need)->suite_locks);
        VEC_FREE((*need)->lock_holders);
    }
    VEC_FREE(needs->all);
    map_free(&needs->failing_tests);
    map_free(&needs->victims);
    map_free(&needs->lock_uses);
    arena_free(&needs->arena);
}
