#include "report/advice/fix.h"

#include "report/texts.h"

enum {
    /* Past these, changing the writers is less work than locking the readers. */
    FEWEST_TROUBLED_READERS = 6,
    READERS_FOR_EACH_WRITER = 4
};

bool fix_is_locking(enum fix_kind kind)
{
    return kind == FIX_USE_LOCK || kind == FIX_ADD_LOCK || kind == FIX_CHANGE_WRITER;
}

bool fix_same_lock(const struct lock_ref *one, const struct lock_ref *other)
{
    return strcmp(one->name, other->name) == 0 &&
           (!one->key || !other->key || strcmp(one->key, other->key) == 0) &&
           (!one->instance || !other->instance || one->instance == other->instance);
}

struct lock_ref *fix_find_lock(const struct lock_refs *locks, const struct lock_ref *lock)
{
    for (size_t i = 0; i < locks->count; i++) {
        if (fix_same_lock(&locks->items[i], lock))
            return &locks->items[i];
    }
    return NULL;
}

const struct frame *fix_inner_frame(const struct report_access *access)
{
    for (size_t i = 0; access && i < access->depth; i++) {
        if (access->stack[i].is_user)
            return &access->stack[i];
    }
    return NULL;
}

const struct frame *fix_entry_frame(const struct report_access *access)
{
    const struct frame *entry = NULL;
    for (size_t i = 0; access && i < access->depth; i++) {
        const struct frame *frame = &access->stack[i];
        if (frame->is_user && frame->file && frame->line)
            entry = frame;
    }
    return entry;
}

/* A static that both held while a rerun made them meet only looks like a lock. */
static bool is_disproved(const struct finding *finding, const struct lock_ref *lock)
{
    return !finding->is_suspect && finding->doubt_kind == DOUBT_NOT_A_LOCK && finding->doubt_lock &&
           strcmp(finding->doubt_lock, lock->name) == 0;
}

static size_t suite_holders(const struct report *report, const struct finding *finding,
                            const struct lock_ref *lock)
{
    size_t holders = 0;
    for (size_t i = 0; report && i < report->lock_count; i++) {
        const struct suite_lock *known = &report->locks[i];
        if (strcmp(known->program, finding->program) == 0 && fix_same_lock(&known->lock, lock))
            holders += known->holders.count;
    }
    return holders;
}

/* A lock's claim to be the one: by these in turn. */
struct claim {
    const struct lock_ref *lock;
    size_t writers;
    size_t holders;
    size_t doubtful_holders;
    size_t nearness; /* of its module to the writer's */
    size_t suite_holders;
};

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    int order = COMPARE(b->writers > 0, a->writers > 0);
    order = order ? order : COMPARE(b->holders, a->holders);
    order = order ? order : COMPARE(b->doubtful_holders, a->doubtful_holders);
    order = order || a->holders ? order : COMPARE(b->nearness, a->nearness);
    order = order ? order : COMPARE(b->suite_holders, a->suite_holders);
    order = order ? order : COMPARE(b->writers, a->writers);
    order = order ? order : strcmp(a->lock->name, b->lock->name);
    return order ? order
                 : strcmp(a->lock->key ? a->lock->key : "", b->lock->key ? b->lock->key : "");
}

typedef VEC(struct claim) claim_list;

static struct claim *claim_of(claim_list *claims, const struct lock_ref *lock)
{
    VEC_EACH (claim, *claims) {
        if (fix_same_lock(claim->lock, lock))
            return claim;
    }
    VEC_PUSH(*claims, (struct claim){.lock = lock});
    return &VEC_LAST(*claims);
}

static bool has_shared_thread(const struct finding *finding)
{
    return finding->doubt_kind == DOUBT_WORKER || finding->other->for_client;
}

static void add_claims(claim_list *claims, const struct finding *finding)
{
    for (size_t m = 0; m < finding->member_count; m++) {
        const struct member *member = &finding->members[m];
        for (size_t i = 0; i < member->locks.count; i++) {
            const struct lock_ref *lock = &member->locks.items[i];
            /* One that a shared thread merely sees held may be that of its queue. */
            if (!lock_can_serve(lock) || is_disproved(finding, lock) ||
                (!lock->certain && has_shared_thread(finding)))
                continue;
            struct claim *claim = claim_of(claims, lock);
            claim->writers += lock->certain && member->writes;
            claim->holders += lock->certain;
            claim->doubtful_holders += !lock->certain && member->writes;
        }
    }
}

static size_t common_modules(const char *one, const char *other)
{
    size_t count = 0;
    for (; *one && *one == *other; one++, other++)
        count += *one == ':';
    return count;
}

/* Such as two files' statics, or a mutex that is destroyed and made again: no sentence could say
 * which is meant. */
static bool has_namesake(const claim_list *claims, const struct lock_ref *lock)
{
    VEC_EACH (claim, *claims) {
        if (claim->lock->instance != lock->instance && strcmp(claim->lock->name, lock->name) == 0)
            return true;
    }
    return false;
}

/* The races of one cause have one lock, but only the plan that merges others into it names them. */
static const struct patch_plan *plan_of(const struct finding *const *races, size_t count)
{
    const struct patch_plan *plan = NULL;
    for (size_t r = 0; r < count; r++) {
        const struct patch_plan *own = races[r]->plan;
        plan = !plan || (own && own->merged.count > plan->merged.count) ? own : plan;
    }
    return plan;
}

/* A crate's lock has its name from the trace, where a party holds it. */
static const struct lock_ref *planned_lock(const struct patch_plan *plan,
                                           const struct finding *finding)
{
    if (plan->kind != FIX_USE_LOCK)
        return NULL;
    for (size_t m = 0; !plan->lock.is_users && m < finding->member_count; m++) {
        const struct lock_refs *locks = &finding->members[m].locks;
        for (const struct lock_ref *lock = locks->items; lock < locks->items + locks->count;
             lock++) {
            if (lock->style == plan->lock.style &&
                (!plan->lock.key || (lock->key && strcmp(lock->key, plan->lock.key) == 0)))
                return lock;
        }
    }
    return &plan->lock;
}

const struct lock_ref *fix_choose_lock(const struct report *report,
                                       const struct finding *const *races, size_t count)
{
    const struct finding *finding = races[0];
    if (plan_of(races, count))
        return planned_lock(plan_of(races, count), finding);
    claim_list claims = {0};
    for (size_t r = 0; r < count; r++)
        add_claims(&claims, races[r]);
    for (size_t i = 0; report && !finding->by_thread && i < report->lock_count; i++) {
        const struct suite_lock *known = &report->locks[i];
        if (lock_can_serve(&known->lock) && !is_disproved(finding, &known->lock) &&
            strcmp(known->program, finding->program) == 0)
            claim_of(&claims, &known->lock);
    }
    VEC_EACH (claim, claims) {
        claim->suite_holders = suite_holders(report, finding, claim->lock);
        claim->nearness = common_modules(claim->lock->name, finding->write->party);
    }
    VEC_SORT(claims, compare_claims);
    const struct lock_ref *lock = NULL;
    for (size_t i = 0; !lock && i < claims.count; i++)
        lock = has_namesake(&claims, claims.items[i].lock) ? NULL : claims.items[i].lock;
    VEC_FREE(claims);
    return lock;
}

static bool outlives_test(const struct member *member)
{
    return member->has_stray || (member->access && member->access->outlives_test);
}

static bool has_stray(const struct finding *finding)
{
    for (size_t i = 0; i < finding->member_count; i++) {
        if (outlives_test(&finding->members[i]))
            return true;
    }
    return false;
}

bool fix_needs_leftover(const struct finding *finding)
{
    bool needs = false;
    for (size_t i = 0; i < finding->failing_test_count; i++)
        needs |= finding->failing_tests[i].needs_leftover;
    return needs;
}

bool fix_is_crowd(size_t writers, size_t readers)
{
    return readers >= FEWEST_TROUBLED_READERS && readers >= READERS_FOR_EACH_WRITER * writers;
}

static bool troubles_many(const struct finding *finding, const struct lock_ref *lock)
{
    size_t writers = 0, readers = 0;
    for (size_t i = 0; i < finding->member_count; i++) {
        const struct member *member = &finding->members[i];
        const struct lock_ref *held = lock ? fix_find_lock(&member->locks, lock) : NULL;
        writers += member->writes;
        readers += member->racing && !member->writes && !(held && held->certain);
    }
    return !finding->by_thread && fix_is_crowd(writers, readers);
}

static enum fix_kind choose_kind(const struct finding *finding, const struct lock_ref *lock)
{
    if (finding->doubt_kind == DOUBT_EDITED_BUFFER || finding->kind == RACE_DANGLING)
        return FIX_COPY_BUFFER;
    if (finding->kind == RACE_FORK)
        return FIX_BEFORE_FORK;
    if (finding->kind == RACE_CACHED)
        return FIX_UNCACHE;
    if (fix_needs_leftover(finding))
        return FIX_OWN_SETUP;
    if (finding->kind == RACE_LEAK)
        return finding->doubt_kind == DOUBT_ONCE ? FIX_OWN_SETUP : FIX_RESTORE;
    if (finding->write->outlives_test || finding->other->outlives_test ||
        (!finding->plan && has_stray(finding)))
        return FIX_JOIN;
    if (has_shared_thread(finding))
        return FIX_LOCK_CLIENTS;
    if (finding->plan)
        return finding->plan->kind;
    if (troubles_many(finding, lock))
        return FIX_CHANGE_WRITER;
    return lock ? FIX_USE_LOCK : FIX_ADD_LOCK;
}

struct fix fix_choose(struct arena *arena, const struct report *report,
                      const struct finding *finding)
{
    const struct lock_ref *lock = fix_choose_lock(report, &finding, 1);
    return fix_plan(arena, report, choose_kind(finding, lock), lock, &finding, 1);
}

/* Whether MEMBER races with one who surely has LOCK to itself, and so cannot be holding it. */
static bool meets_holder(const struct finding *finding, const struct member *member,
                         const struct lock_ref *lock)
{
    const struct report_access *partner =
        strcmp(member->party, finding->write->party) == 0   ? finding->other
        : strcmp(member->party, finding->other->party) == 0 ? finding->write
                                                            : NULL;
    const struct lock_ref *held = partner ? fix_find_lock(&partner->held, lock) : NULL;
    return !finding->is_suspect && held && held->certain && !held->shared;
}

static enum site_need locking_need(const struct lock_ref *lock, const struct finding *finding,
                                   const struct member *member, const struct lock_ref **other)
{
    /* A memory race is pinned on one writer for each read, but any of them would do. */
    if (!member->racing && (finding->kind != RACE_MEMORY || finding->by_thread || !member->test))
        return NEED_NOTHING;
    const struct lock_ref *held = lock ? fix_find_lock(&member->locks, lock) : NULL;
    if (held && held->certain) {
        if (held->shared && member->writes)
            return NEED_EXCLUSIVE;
        bool drops_it = finding->doubt_kind == DOUBT_LOCK_SPAN && member->writes;
        return held->partly || drops_it ? NEED_LONGER : NEED_NOTHING;
    }
    if (held && !meets_holder(finding, member, lock))
        return NEED_CHECK;
    for (size_t i = 0; lock && member->locks.items && i < member->locks.count; i++) {
        const struct lock_ref *own = &member->locks.items[i];
        if (own->certain && lock_can_serve(own) && !is_disproved(finding, own)) {
            *other = own;
            return NEED_SAME_LOCK;
        }
    }
    return NEED_LOCK;
}

static bool fails_there(const struct finding *finding, const struct member *member)
{
    for (size_t i = 0; member->test && i < finding->failing_test_count; i++) {
        const char *test = finding->failing_tests[i].test;
        if (test && strcmp(test, member->test) == 0)
            return true;
    }
    return false;
}

static enum site_need planned_need(const struct patch_plan *plan, const char *party)
{
    if (texts_sorted_have(&plan->newcomers, party))
        return plan->kind == FIX_CHANGE_WRITER ? NEED_NO_CHANGE : NEED_LOCK;
    return texts_sorted_have(&plan->latecomers, party) ? NEED_LONGER : NEED_NOTHING;
}

static enum site_need need_of(const struct fix *fix, const struct finding *finding,
                              const struct member *member, const struct lock_ref **other)
{
    if (fix_is_locking(fix->kind) && finding->plan && !finding->plan->first_by_hand)
        return planned_need(finding->plan, member->party);
    if (fix_is_locking(fix->kind) || fix->kind == FIX_LOCK_CLIENTS)
        return locking_need(fix->lock, finding, member, other);
    if (!member->racing)
        return NEED_NOTHING;
    bool is_pairs_reader = strcmp(member->party, finding->other->party) == 0;
    bool is_pairs_writer = strcmp(member->party, finding->write->party) == 0;
    switch (fix->kind) {
    case FIX_RESTORE:
        return member->writes || is_pairs_writer ? NEED_RESTORE : NEED_NOTHING;
    case FIX_OWN_SETUP:
        return fails_there(finding, member) || (is_pairs_reader && !finding->failing_test_count)
                   ? NEED_SETUP
                   : NEED_NOTHING;
    case FIX_UNCACHE:
        return member->writes ? NEED_NO_CHANGE : NEED_NOTHING;
    case FIX_JOIN:
        if (member->test && strcmp(member->party, member->test) != 0)
            return NEED_NOTHING; /* it is the thread itself */
        return outlives_test(member) || (is_pairs_reader && finding->other->outlives_test) ||
                       (is_pairs_writer && finding->write->outlives_test)
                   ? NEED_JOIN
                   : NEED_NOTHING;
    default:
        return NEED_NOTHING;
    }
}

/* A site while its races are gathered. */
struct draft {
    struct fix_site site;
    text_list changes;
    text_list uses;
};

static void add_to_draft(struct draft *draft, const struct fix *fix, const struct finding *finding,
                         const struct member *member)
{
    struct fix_site *site = &draft->site;
    const struct lock_ref *other = NULL;
    enum site_need need = need_of(fix, finding, member, &other);
    if (need != NEED_NOTHING && (site->need == NEED_NOTHING || site->need == NEED_CHECK)) {
        site->need = need;
        site->other = other;
    }
    if (member->access && (!site->access || (member->access->writes && !site->access->writes)))
        site->access = member->access;
    site->racing |= member_counts(member);
    site->writes |= member->writes;
    for (size_t i = 0; i < member->changes.count; i++)
        VEC_PUSH(draft->changes, member->changes.items[i]);
    VEC_PUSH(draft->uses, finding->variable);
}

static int compare_sites(const void *left, const void *right)
{
    const struct fix_site *a = left, *b = right;
    int order = COMPARE(b->writes, a->writes);
    return order ? order : strcmp(a->party, b->party);
}

/* A test that holds the lock around other variables would deadlock if it took it again. */
static void spare_holders(const struct report *report, const char *program, struct fix *fix)
{
    bool can_nest = fix->lock->style == STYLE_SERIAL || fix->lock->style == STYLE_TEMP_ENV;
    for (size_t i = 0; report && !can_nest && i < report->lock_count; i++) {
        const struct suite_lock *known = &report->locks[i];
        if (strcmp(known->program, program) != 0 || !fix_same_lock(&known->lock, fix->lock))
            continue;
        for (struct fix_site *site = fix->sites; site < fix->sites + fix->site_count; site++) {
            bool lacks_it = site->need == NEED_LOCK || site->need == NEED_SAME_LOCK;
            if (lacks_it && texts_sorted_have(&known->holders, site->party)) {
                site->need = NEED_LONGER;
                site->other = NULL;
            }
        }
    }
}

/* All hold the lock and still race, so a writer lets go of it while its change lasts. */
static void blame_the_span(struct fix *fix)
{
    for (size_t i = 0; i < fix->site_count; i++) {
        if (fix->sites[i].need != NEED_NOTHING)
            return;
    }
    for (size_t i = 0; i < fix->site_count; i++) {
        if (fix->sites[i].writes && fix->sites[i].racing)
            fix->sites[i].need = NEED_LONGER;
    }
}

struct fix fix_plan(struct arena *arena, const struct report *report, enum fix_kind kind,
                    const struct lock_ref *lock, const struct finding *const *races, size_t count)
{
    struct fix fix = {.kind = kind, .lock = lock, .plan = plan_of(races, count)};
    VEC(struct draft *) drafts = {0};
    struct map by_party = {0};
    struct arena scratch = {0};
    for (size_t r = 0; r < count; r++) {
        for (size_t m = 0; m < races[r]->member_count; m++) {
            const struct member *member = &races[r]->members[m];
            void **place = map_place(&by_party, member->party, strlen(member->party));
            if (!*place) {
                struct draft draft = {.site = {.party = member->party, .test = member->test}};
                *place = arena_copy(&scratch, &draft, 1, sizeof draft);
                VEC_PUSH(drafts, *place);
            }
            add_to_draft(*place, &fix, races[r], member);
        }
    }
    fix.sites = arena_allocate(arena, drafts.count, sizeof *fix.sites);
    VEC_EACH (draft, drafts) {
        struct fix_site *site = &fix.sites[fix.site_count++];
        *site = (*draft)->site;
        site->changes = describe_texts(arena, &(*draft)->changes);
        site->uses = describe_texts(arena, &(*draft)->uses);
        const struct frame *entry = fix_entry_frame(site->access);
        site->file = entry ? entry->file : NULL;
        site->line = entry ? entry->line : 0;
    }
    vec_sort(fix.sites, fix.site_count, sizeof *fix.sites, compare_sites);
    if (fix_is_locking(kind) && lock && !fix.plan) {
        spare_holders(report, races[0]->program, &fix);
        blame_the_span(&fix);
    }
    VEC_FREE(drafts);
    map_free(&by_party);
    arena_free(&scratch);
    return fix;
}
