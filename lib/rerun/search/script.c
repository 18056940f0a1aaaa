#include "rerun/search/script.h"

#include "analysis/model/names.h"

/* The recorded touches of one place in one test. */
struct site {
    uint32_t turns;
    struct turn *latest;
};

struct turn {
    const struct access *access;
    uint32_t number;
    struct turn *earlier;
};

static void **site_place(struct scripts *scripts, const struct script *script, uint64_t signature)
{
    uint64_t key[] = {(uintptr_t)script, signature};
    return map_place(&scripts->sites, key, sizeof key);
}

static void note_site(struct scripts *scripts, const struct script *script,
                      const struct touch *touch, struct map *noted)
{
    const void *key[] = {script, touch->access};
    if (!set_add_key(noted, key, sizeof key))
        return;
    void **place = site_place(scripts, script, access_signature(touch->access));
    if (!*place)
        *place = arena_allocate(&scripts->arena, 1, sizeof(struct site));
    struct site *site = *place;
    struct turn turn = {touch->access, site->turns, site->latest};
    site->latest = arena_copy(&scripts->arena, &turn, 1, sizeof turn);
    site->turns += touch->access->calls;
}

int compare_scripts(const void *left, const void *right)
{
    return strcmp((*(struct script *const *)left)->test->name,
                  (*(struct script *const *)right)->test->name);
}

static bool has_worker(const struct history *history)
{
    VEC_EACH (touch, history->touches) {
        if ((*touch)->doubt == DOUBT_WORKER)
            return true;
    }
    return false;
}

static bool writes_on_own_thread(struct settler *settler, const struct party *test)
{
    VEC_EACH (use, *settler_uses(settler, test)) {
        VEC_EACH (touch, (*use)->touches) {
            if (touch_changes(*touch) && !thread_is_test((*touch)->access->thread))
                return false;
        }
    }
    return true;
}

/* Elsewhere set-ups are fixtures, which the harness makes and undoes in turn. */
static bool is_contested(const struct settler *settler, const struct history *history)
{
    bool has_set_up = false, has_other = false;
    VEC_EACH (use, history->uses) {
        const struct touch *set_up = (*use)->set_up;
        has_set_up |= set_up != NULL;
        has_other |= (*use)->writes || (set_up && set_up->access->value != history->resting);
    }
    return has_set_up && has_other && settler->image->harness->tests_overlap;
}

static struct script *need_script(struct scripts *scripts, const struct party *test)
{
    void **place = map_place(&scripts->by_test, test->name, strlen(test->name));
    if (!*place) {
        static const struct path empty;
        struct script fresh = {.test = test,
                               .usual = &empty,
                               .usage =
                                   arena_allocate(&scripts->arena, scripts->resource_count, 1)};
        *place = arena_copy(&scripts->arena, &fresh, 1, sizeof fresh);
        VEC_PUSH(scripts->all, *place);
    }
    return *place;
}

void scripts_begin(struct scripts *scripts, struct settler *settler)
{
    size_t count = settler->races->histories.all.count;
    *scripts = (struct scripts){.settler = settler,
                                .resource_count = count,
                                .writers = must_allocate(count, sizeof(script_list)),
                                .is_contested = must_allocate(count, sizeof(bool))};
    struct map noted = {0};
    for (uint32_t resource = 0; resource < count; resource++) {
        const struct history *history = scripts_history(scripts, resource);
        *map_place(&scripts->resources, history->name, strlen(history->name)) =
            (void *)((uintptr_t)resource + 1);
        bool is_served = has_worker(history);
        scripts->is_contested[resource] = is_contested(settler, history);
        VEC_EACH (use, history->uses) {
            struct script *script = need_script(scripts, (*use)->test);
            script->has_worker |=
                is_served && (*use)->writes && writes_on_own_thread(settler, script->test);
            if (scripts->is_contested[resource] && ((*use)->writes || (*use)->set_up)) {
                VEC_PUSH(scripts->writers[resource], script);
                script->needs_own_process = true;
                script->is_unusual |= !(*use)->set_up;
            }
            VEC_EACH (touch, (*use)->touches)
                note_site(scripts, script, *touch, &noted);
        }
    }
    map_free(&noted);
    VEC_SORT(scripts->all, compare_scripts);
}

void scripts_free(struct scripts *scripts)
{
    VEC_EACH (call, scripts->all_calls)
        VEC_FREE((*call)->locks);
    for (size_t i = 0; i < scripts->resource_count; i++)
        VEC_FREE(scripts->writers[i]);
    free(scripts->writers);
    free(scripts->is_contested);
    VEC_FREE(scripts->all);
    VEC_FREE(scripts->all_calls);
    struct map *maps[] = {&scripts->resources, &scripts->by_test,  &scripts->sites,
                          &scripts->calls,     &scripts->branches, &scripts->waits,
                          &scripts->values,    &scripts->copies};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    arena_free(&scripts->arena);
}

struct script *scripts_of(const struct scripts *scripts, const struct party *test)
{
    return test ? map_get(&scripts->by_test, test->name, strlen(test->name)) : NULL;
}

bool scripts_resource(const struct scripts *scripts, const char *name, uint32_t *resource)
{
    uintptr_t found = (uintptr_t)map_get(&scripts->resources, name, strlen(name));
    *resource = (uint32_t)found - 1;
    return found;
}

/* ---- Calls ---- */

/* A loop's like reads share one record, so the recording tells what all of a site's turns held,
 * but not which turn was the odd one. */
static void add_recorded_locks(struct scripts *scripts, struct call *call, const struct site *site,
                               uint32_t number)
{
    const struct settler *settler = scripts->settler;
    struct locksets *locksets = settler->races->locksets;
    const struct turn *own = site->latest;
    while (own->number > number)
        own = own->earlier;
    const struct lockset *set = lockset_of(locksets, own->access);
    for (const struct hold *hold = set->holds; hold < set->holds + set->count; hold++) {
        const struct lock *lock = hold->lock;
        if (lock->reach != REACH_ALL)
            continue;
        bool is_sure = number < site->turns && hold->certain && lock->doubt == DOUBT_NONE;
        for (const struct turn *turn = site->latest; turn && !call->writes; turn = turn->earlier) {
            const struct hold *same = lockset_find(lockset_of(locksets, turn->access), lock);
            is_sure &= same && same->certain && same->mode == hold->mode;
        }
        VEC_PUSH(
            call->locks,
            (struct call_lock){.key = (uintptr_t)lock,
                               .name = lock->name ? names_lock(settler->image, lock->name) : NULL,
                               .is_recorded = true,
                               .is_shared = hold->mode != HOLD_EXCLUSIVE,
                               .is_sure = is_sure});
    }
}

static const struct touch *recorded_touch(const struct scripts *scripts, const struct call *call,
                                          const struct site *site, uint32_t resource,
                                          uint32_t number)
{
    const struct turn *own = site ? site->latest : NULL;
    while (own && own->number > number)
        own = own->earlier;
    return own ? history_touch(scripts_history(scripts, resource), own->access, call->script->test)
               : NULL;
}

static const struct touch *unrecorded_touch(const struct history *history, const struct touch *seen)
{
    const struct touch *like = history->touches.count ? history->touches.items[0] : NULL;
    VEC_EACH (touch, history->touches)
        like = touch_changes(*touch) && !touch_changes(like) ? *touch : like;
    struct touch *touch =
        like && seen->test == seen->access->test ? touch_as_seen(like, seen) : NULL;
    if (touch) {
        touch->doubt = seen->doubt;
        touch->is_unlikely = seen->is_unlikely;
    }
    return touch;
}

static bool is_same_source(const struct access *one, const struct access *other)
{
    size_t depths[2];
    const struct frame *a = names_access_stack(one, &depths[0]),
                       *b = names_access_stack(other, &depths[1]);
    bool is_same = depths[0] == depths[1];
    for (size_t i = 0; is_same && i < depths[0]; i++)
        is_same = a[i].function && b[i].function && strcmp(a[i].function, b[i].function) == 0 &&
                  a[i].line == b[i].line && a[i].column == b[i].column;
    return is_same;
}

uint64_t scripts_site(struct scripts *scripts, const struct script *script,
                      const struct access *seen, const struct call *expected)
{
    uint64_t key[] = {(uintptr_t)script, access_signature(seen)};
    const uint64_t *original = map_get(&scripts->copies, key, sizeof key);
    if (original || !expected || expected->site == key[1] || expected->resource == EVERY_RESOURCE ||
        map_get(&scripts->sites, key, sizeof key))
        return original ? *original : key[1];
    const struct access *known = expected->touches[0]->access;
    if (known->op != seen->op || strcmp(known->name, seen->name) != 0 ||
        !is_same_source(known, seen))
        return key[1];
    return *(uint64_t *)map_need(&scripts->copies, key, sizeof key, sizeof(uint64_t)) =
               expected->site;
}

struct call *scripts_call(struct scripts *scripts, struct script *script, const struct touch *seen,
                          uint32_t resource, uint64_t site, uint32_t turn)
{
    const struct access *access = seen->access;
    bool writes = access->kind == ACCESS_KIND_WRITE;
    bool is_wide = access->kind == ACCESS_KIND_CHILD || access->op == OP_WALK;
    void **recorded = site_place(scripts, script, site);
    uint64_t key[] = {(uintptr_t)recorded, turn, is_wide ? EVERY_RESOURCE : resource};
    void **place = map_place(&scripts->calls, key, sizeof key);
    struct call *call = *place;
    if (!call) {
        call = *place = arena_allocate(&scripts->arena, 1, sizeof *call);
        *call = (struct call){.script = script,
                              .site = site,
                              .resource = (uint32_t)key[2],
                              .touches = arena_allocate(&scripts->arena,
                                                        is_wide ? scripts->resource_count : 1,
                                                        sizeof(struct touch *)),
                              .writes = writes};
        VEC_PUSH(scripts->all_calls, call);
        if (*recorded)
            add_recorded_locks(scripts, call, *recorded, turn);
    }
    const struct touch **touch = &call->touches[is_wide ? resource : 0];
    if (*touch)
        return call;
    const struct history *history = scripts_history(scripts, resource);
    *touch = recorded_touch(scripts, call, *recorded, resource, turn);
    bool is_recorded = *touch && *recorded && turn < ((const struct site *)*recorded)->turns &&
                       (*touch)->access->value != history->resting;
    call->print = is_recorded ? (*touch)->access->value | 1 : (uintptr_t)call;
    *touch = *touch ? *touch : unrecorded_touch(history, seen);
    return *touch ? call : NULL;
}

static const struct call *value_for(struct scripts *scripts, struct script *script, uint64_t one,
                                    uint64_t other)
{
    uint64_t key[] = {one, other};
    struct call *value = map_need(&scripts->values, key, sizeof key, sizeof *value);
    *value = (struct call){.script = script, .print = (uintptr_t)value};
    return value;
}

const struct call *scripts_steered_value(struct scripts *scripts, const struct call *write,
                                         uint64_t branch)
{
    return value_for(scripts, write->script, (uintptr_t)write, branch);
}

const struct call *scripts_set_up_value(struct scripts *scripts, const struct call *write)
{
    return value_for(scripts, NULL, 0, write->set_up);
}

/* ---- Paths ---- */

static void note_usage(struct scripts *scripts, struct script *script, const struct move *move)
{
    const struct call *call = move->call;
    uint32_t resource = call->resource;
    for (uint32_t i = 0; resource == EVERY_RESOURCE && i < scripts->resource_count; i++)
        script->usage[i] |= call->touches[i] ? USAGE_READS : 0;
    if (resource == EVERY_RESOURCE)
        return;
    /* Among the writers, the test that made it in the recording stands for all that ask. */
    if (call->set_up) {
        script->usage[resource] |= USAGE_SETS_UP;
        return;
    }
    /* Its writers could not have met a call that only now comes to light. */
    for (size_t i = 0;
         !script->usage[resource] && script->usual->count && i < scripts->writers[resource].count;
         i++)
        scripts->writers[resource].items[i]->interferes = true;
    if (call->writes && !(script->usage[resource] & USAGE_WRITES))
        VEC_PUSH(scripts->writers[resource], script);
    script->usage[resource] |= call->writes ? USAGE_WRITES : USAGE_READS;
    script->usage[resource] |= call->writes && move->value ? USAGE_CHANGES : 0;
}

/* MOVE is its test's last write of the resource. To undo a set-up leaves a change too. */
static bool is_left_over(const struct script *script, const struct move *move)
{
    const struct call *call = move->call;
    if (call->set_up)
        return move->value;
    return move->value ? move->value->script == script
                       : script->usage[call->resource] & USAGE_SETS_UP;
}

/* Once a writer has put everything back, only its end is left to show. */
static void find_ending(struct script *script, struct move *moves, size_t count, bool is_usual)
{
    struct map is_later = {0};
    size_t last_write = 0;
    bool leaves = false;
    for (size_t i = count; i-- > 0;) {
        struct call *call = moves[i].call;
        if (!call->writes || !set_add_key(&is_later, &call->resource, sizeof call->resource))
            continue;
        last_write = last_write ? last_write : i + 1;
        leaves |= moves[i].value != NULL;
        if (is_usual)
            call->is_leftover = is_left_over(script, &moves[i]);
        script->usage[call->resource] |= call->is_leftover && !call->set_up ? USAGE_LEAVES : 0;
    }
    for (size_t i = last_write; last_write && !leaves && i <= count; i++)
        moves[i - 1].goes_on = true;
    map_free(&is_later);
}

/* A write that the recording lacks, as where a saved value is set and not removed, is expected to
 * need the locks of the one whose place it takes. That only tells an order whom to let go first. */
static void guess_locks(struct call *call, const struct call *usual)
{
    if (call->locks.count || !call->writes || !usual->writes || call->resource != usual->resource ||
        access_is_recorded(call->touches[0]->access))
        return;
    VEC_EACH (lock, usual->locks)
        VEC_PUSH(call->locks,
                 (struct call_lock){lock->key, lock->name, .is_shared = lock->is_shared});
}

void scripts_add_path(struct scripts *scripts, struct script *script, struct path path,
                      const uint64_t *branches, bool is_usual)
{
    struct move *moves = NULL;
    const struct path *kept = NULL;
    for (size_t i = 0; i <= path.count; i++) {
        bool is_end = i == path.count;
        if (!is_end && path.moves[i].call->writes)
            continue;
        uint64_t key[] = {(uintptr_t)script, is_end ? 0 : branches[i]};
        void **place = map_place(&scripts->branches, key, sizeof key);
        if (!is_usual && (*place || is_end))
            continue;
        if (!kept) {
            moves = arena_copy(&scripts->arena, path.moves, path.count, sizeof *moves);
            kept = arena_copy(&scripts->arena, &(struct path){moves, path.count}, 1, sizeof path);
        }
        *place = arena_copy(&scripts->arena, &(struct position){kept, i + 1, key[1]}, 1,
                            sizeof(struct position));
    }
    if (!kept)
        return;
    for (size_t i = 0; i < path.count; i++) {
        moves[i].is_last = i + 1 == path.count;
        note_usage(scripts, script, &moves[i]);
        if (i < script->usual->count)
            guess_locks(moves[i].call, script->usual->moves[i].call);
    }
    script->usual = is_usual ? kept : script->usual;
    find_ending(script, moves, path.count, is_usual);
}

void scripts_follow(const struct scripts *scripts, const struct script *script,
                    struct position *position, uint64_t branch)
{
    uint64_t key[] = {(uintptr_t)script, branch};
    const struct position *known = map_get(&scripts->branches, key, sizeof key);
    *position = known ? *known : (struct position){position->path, position->next, branch};
}

/* ---- Locks ---- */

static bool can_exclude(const struct call_lock *one, const struct call_lock *other)
{
    return one->key == other->key && !(one->is_shared && other->is_shared);
}

const struct call_lock *calls_shared_lock(const struct call *one, const struct call *other)
{
    VEC_EACH (own, one->locks) {
        VEC_EACH (others, other->locks) {
            if (can_exclude(own, others))
                return own;
        }
    }
    return NULL;
}

bool call_may_let_go(const struct call *call, const struct call *next)
{
    VEC_EACH (lock, call->locks) {
        bool is_kept = false;
        VEC_EACH (same, call->locks)
            is_kept |= same->key == lock->key && same->kept_to == next;
        if (!is_kept)
            return true;
    }
    return call->ends_wait;
}

const char *scripts_obstacle(const struct scripts *scripts, const struct call *call,
                             uint64_t branch, const struct call *at, const struct call *next)
{
    VEC_EACH (held, at->locks) {
        if (!held->is_sure || (next && held->kept_to != next))
            continue;
        VEC_EACH (needed, call->locks) {
            if (needed->is_sure && can_exclude(needed, held))
                return held->name ? held->name : "a lock";
        }
    }
    if (!call->has_waited)
        return NULL;
    struct known_wait always = {call, at, next, 0}, here = {call, at, next, branch};
    const char *name = map_get(&scripts->waits, &always, sizeof always);
    return name ? name : map_get(&scripts->waits, &here, sizeof here);
}
