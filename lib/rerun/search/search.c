#include "rerun/search/search.h"

#include "base/parallel.h"
#include "rerun/blame/blame.h"
#include "rerun/blame/needs.h"
#include "rerun/search/judge.h"
#include "rerun/search/moments.h"

enum {
    /* Of one test at one depth beyond the first. A count keeps verdicts repeatable; a time would
     * not. */
    FEW_VIEWS = 64,

    /* More for each test that takes less than a second, in a suite of up to so many tests. It falls
     * with the square of a larger suite's size. */
    SPARE_VIEWS = 1024,
    TINY_SUITE = 3,
    QUICK_NANOSECONDS = 1000000000,
    FEW_CALLS = 8, /* a test with only possible reads, and more of them, gets none of those */

    /* Three walks beside two writers, each of which changes two variables twice, have this many. */
    FEWEST_CALLS = 3,
    VIEWS_OF_FEWEST_CALLS = 4096,

    /* Of a test with too many at depth 2. They cover no depth, but are the likeliest to fail. */
    SIMPLEST_VIEWS = 16,

    /* Of what a round may take on. The first orders often fail a test or show a lock, and so make
     * the rest needless. */
    GROWTH = 3,

    FEWEST_IN_QUEUE = 3,
    MOST_IN_QUEUE = 700, /* each has a thread, and its name is an argument */
    MOST_LOCK_PROBES = 3 /* of one test, which may take other locks than the one in question */
};

struct search {
    struct settler *settler;
    struct scripts scripts;
    struct ledger ledger;
    struct judge judge;
    unsigned depth;
    size_t share; /* that the next round may take of the views that can make others needless */
};

/* ---- Listing views ---- */

static bool is_asked_for(const struct search *search)
{
    return search->depth <= 1 || search->depth <= search->settler->options->depth;
}

static size_t views_allowed(const struct search *search, const struct script *script,
                            const struct account *account)
{
    size_t tests = search->settler->image->tests.count;
    size_t calls = script->usual->count;
    if (party_recorded_time(script->test) >= QUICK_NANOSECONDS ||
        (calls > FEW_CALLS && !account->is_sure_reader))
        return FEW_VIEWS;
    if (tests <= TINY_SUITE)
        return calls <= FEWEST_CALLS ? VIEWS_OF_FEWEST_CALLS : FEW_VIEWS + SPARE_VIEWS;
    return FEW_VIEWS + (size_t)SPARE_VIEWS * TINY_SUITE * TINY_SUITE / tests / tests;
}

static bool may_need_leftover(struct search *search, const struct script *script)
{
    need_list needs = needs_of(search->settler, script->test);
    bool has_any = needs.count;
    VEC_FREE(needs);
    return has_any || script->is_unusual;
}

/* The views of one test that are still to be found. */
struct listing {
    const struct search *search;
    struct script *script;
    struct account *account;
    struct view_list *found;
};

/* It changes only its own listing's account and list. */
static void list_views(void *listings, size_t index)
{
    const struct listing *listing = (const struct listing *)listings + index;
    const struct search *search = listing->search;
    struct script *script = listing->script;
    struct account *account = listing->account;
    struct view_list *found = listing->found;
    size_t limit =
        is_asked_for(search) ? SIZE_MAX : account->views + views_allowed(search, script, account);
    account->has_too_many = account->has_too_many || (script->is_cut && search->depth > 1) ||
                            !views_find(&search->scripts, script, search->depth, limit, found);
    if (account->has_too_many) {
        found->all.count = 0;
        if (search->depth == 2 && account->is_sure_reader)
            views_find_simplest(&search->scripts, script, SIMPLEST_VIEWS, found);
        return;
    }
    moments_add(found, search->depth);
    if (search->depth == 1 && search->settler->races->tests_overlap)
        views_find_meetings(&search->scripts, script, found);
    /* Writers are about to move between its calls, so those must be known exactly. */
    if (search->depth == 2 && script->is_inexact && found->all.count)
        views_find_usual(script, found);
}

/* The views of all tests, beside their scripts, as far as is known now. */
static struct view_list *lists_make(struct search *search)
{
    struct view_list *lists = must_allocate(search->scripts.all.count, sizeof *lists);
    VEC(struct listing) listings = {0};
    for (size_t i = 0; i < search->scripts.all.count; i++) {
        struct script *script = search->scripts.all.items[i];
        struct account *account = ledger_account(&search->ledger, script);
        /* All views rest on what the writers do by themselves, but none need wait for a reader. */
        unsigned usual_depth = settler_test_writes(search->settler, script->test) ? 0 : 1;
        if (search->depth == usual_depth && may_need_leftover(search, script))
            views_find_usual(script, &lists[i]);
        if (search->depth && !account->is_finished)
            VEC_PUSH(listings, (struct listing){search, script, account, &lists[i]});
    }
    parallel_run(listings.count, list_views, listings.items);
    VEC_FREE(listings);
    return lists;
}

static void lists_free(struct search *search, struct view_list *lists)
{
    for (size_t i = 0; i < search->scripts.all.count; i++)
        views_free(&lists[i]);
    free(lists);
}

/* ---- Learning a mutex in one rerun ---- */

static void conclude_queue(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)settler, (void)outcomes;
    judge_locks(experiment->context, rerun);
}

/* The tests of the wanted views that HOLDER's lock may rule out. */
static script_list queue_for(struct search *search, const struct view_list *lists,
                             struct holder holder, struct map *queued)
{
    script_list queue = {0};
    for (size_t i = 0; i < search->scripts.all.count; i++) {
        VEC_EACH (view, lists[i].all) {
            if ((view->lock ? view->lock->key : 0) != holder.lock ||
                !ledger_wants(&search->ledger, view))
                continue;
            for (const struct leg *leg = view->legs; leg < view->legs + view->leg_count; leg++) {
                if (set_add(queued, leg->script) && leg->script != holder.leg.script &&
                    ledger_account(&search->ledger, leg->script)->lock_probes++ < MOST_LOCK_PROBES)
                    VEC_PUSH(queue, leg->script);
            }
        }
    }
    return queue;
}

/* False if no mutex has come to light that is worth it. */
static bool probe_locks(struct search *search, const struct view_list *lists)
{
    experiment_list experiments = {0};
    struct map locks = {0};
    VEC_EACH (holder, search->judge.holders) {
        if (!set_add_key(&locks, &holder->lock, sizeof holder->lock))
            continue;
        struct map queued = {0};
        script_list queue = queue_for(search, lists, *holder, &queued);
        for (size_t first = 0; first + FEWEST_IN_QUEUE <= queue.count; first += MOST_IN_QUEUE) {
            size_t left = queue.count - first;
            script_list part = {queue.items + first, left < MOST_IN_QUEUE ? left : MOST_IN_QUEUE,
                                0};
            VEC_PUSH(experiments, order_queue(&holder->leg, &part));
            VEC_LAST(experiments).conclude = conclude_queue;
            VEC_LAST(experiments).context = &search->judge;
        }
        VEC_FREE(queue);
        map_free(&queued);
    }
    search->judge.holders.count = 0;
    map_free(&locks);
    bool has_any = experiments.count;
    experiments_run(search->settler, &experiments);
    return has_any;
}

/* ---- One round ---- */

struct round {
    size_t share;
    struct orders orders;
    struct map by_lock;
    struct map by_write;
};

static bool reader_writes_too(const struct view *view)
{
    return view->meeting_count && view->reader->usage[view->meetings->resource] & USAGE_WRITES;
}

/* One reader is enough to show how long a writer holds a lock. */
static bool takes_lock_view(struct round *round, const struct view *view)
{
    uintptr_t key[] = {view->lock->key, (uintptr_t)view->meetings->write->script};
    size_t *of_lock = map_count(&round->by_lock, key, sizeof key[0]);
    size_t *of_writer = map_count(&round->by_lock, key, sizeof key);
    bool takes = *of_lock < round->share && *of_writer * GROWTH * GROWTH < round->share;
    *of_lock += takes;
    *of_writer += takes;
    return takes;
}

/* Readers that write too need a rerun each. All would choose the same write first. */
static bool takes_costly_view(struct round *round, const struct view *view)
{
    size_t *readers = map_count_of(&round->by_write, view->meetings->write);
    return view->depth > 1 + (unsigned)view->ends_at_meeting || ++*readers <= round->share;
}

static void plan_views(struct search *search, struct round *round, const struct view_list *views)
{
    size_t planned = 0, costly = 0;
    struct map by_writer = {0};
    size_t most_costly = round->share * (search->depth > 1 ? SIMPLEST_VIEWS : 1);
    VEC_EACH (view, views->all) {
        struct entry *entry = ledger_wants(&search->ledger, view);
        if (!entry || planned == FEW_VIEWS * round->share ||
            ledger_awaits_blame(&search->ledger, view))
            continue;
        size_t *of_writer = map_count_of(&by_writer, view->legs->script);
        if (search->depth == 1 && ++*of_writer > SIMPLEST_VIEWS * round->share)
            continue;
        bool is_costly = !view->lock && reader_writes_too(view);
        if (view->lock ? !takes_lock_view(round, view)
                       : is_costly && (costly == most_costly || !takes_costly_view(round, view)))
            continue;
        costly += is_costly;
        planned++;
        ledger_plan(&search->ledger, view, entry);
        orders_add(&round->orders, &search->scripts, (struct goal){view, entry});
    }
    map_free(&by_writer);
}

static void conclude_order(struct settler *settler, const struct experiment *experiment,
                           const struct rerun *rerun, const struct outcome *outcomes)
{
    (void)settler;
    const struct order *order = experiment->context;
    judge_order(&order->search->judge, order, experiment, rerun, outcomes);
}

static bool order_can_wait(struct settler *settler, const struct experiment *experiment)
{
    (void)settler;
    const struct order *order = experiment->context;
    VEC_EACH (goal, order->goals) {
        if (!ledger_awaits_blame(&order->search->ledger, goal->view))
            return false;
    }
    return true;
}

static void run_rounds_meanwhile(void *search);

/* False if nothing is wanted. */
static bool run_round(struct search *search, const struct view_list *lists)
{
    struct round round = {.share = search->share};
    VEC_PUSH(search->ledger.open_rounds, ++search->ledger.round);
    for (size_t i = 0; i < search->scripts.all.count; i++)
        plan_views(search, &round, &lists[i]);
    experiment_list experiments = {0};
    struct map resources = {0};
    VEC_EACH (order, round.orders.all) {
        (*order)->search = search;
        (*order)->round = search->ledger.round;
        struct experiment experiment = order_experiment(&search->scripts, *order);
        bool is_sure = false;
        VEC_EACH (goal, (*order)->goals)
            is_sure |= view_has_sure_read(goal->view);
        /* A failure is likeliest at depth 1 where a read is sure, and soonest known if it is quick.
         */
        experiment.goes_first = search->depth <= 1 && is_sure &&
                                (set_add(&resources, experiment.resource) ||
                                 (*order)->nanoseconds < MOST_NANOSECONDS_IN_TURN);
        experiment.can_wait = order_can_wait;
        experiment.conclude = conclude_order;
        experiment.context = *order;
        VEC_PUSH(experiments, experiment);
    }
    map_free(&resources);
    bool has_any = experiments.count;
    search->share *= has_any && search->share < SIZE_MAX / FEW_VIEWS / GROWTH ? GROWTH : 1;
    experiments_run_and_go_on(search->settler, &experiments, run_rounds_meanwhile, search);
    search->ledger.open_rounds.count--;
    orders_free(&round.orders);
    map_free(&round.by_lock);
    map_free(&round.by_write);
    return has_any;
}

/* Until nothing more is wanted. Returns the last lists. */
static struct view_list *run_rounds(struct search *search)
{
    for (;;) {
        struct view_list *lists = lists_make(search);
        if (search->settler->stop == RUN_MADE && probe_locks(search, lists)) {
            lists_free(search, lists);
            lists = lists_make(search);
        }
        if (search->settler->stop != RUN_MADE || !run_round(search, lists))
            return lists;
        lists_free(search, lists);
    }
}

/* What a round's quick orders have shown need not wait for its slow ones. */
static void run_rounds_meanwhile(void *search)
{
    lists_free(search, run_rounds(search));
}

/* ---- One depth ---- */

/* LISTS are the last at this depth. False if no test goes deeper. */
static bool close_depth(struct search *search, const struct view_list *lists)
{
    bool goes_deeper = false;
    for (size_t i = 0; i < search->scripts.all.count; i++) {
        struct account *account = ledger_account(&search->ledger, search->scripts.all.items[i]);
        const struct view_list *views = &lists[i];
        bool is_covered = !account->has_too_many && !account->is_finished;
        bool is_moot = views->all.count;
        size_t count = 0;
        VEC_EACH (view, views->all) {
            is_moot &= ledger_is_moot(&search->ledger, view);
            is_covered &= !ledger_has_doubt(&search->ledger, view, is_asked_for(search));
            count += !view->ends_at_meeting && !view->is_later && view->meeting_count;
            account->is_sure_reader |= view_has_sure_read(view);
        }
        account->depth = is_covered ? search->depth : account->depth;
        account->is_exhausted |= is_covered && !views->has_deeper;
        bool is_worth_more = (!is_moot && (search->depth == 1 || count > account->views)) ||
                             search->depth < search->settler->options->depth;
        account->is_finished = !is_covered || account->is_exhausted || !is_worth_more;
        account->views = count;
        goes_deeper |= !account->is_finished;
    }
    return goes_deeper && search->depth < DEEPEST;
}

static void clear_tests(struct search *search, uint32_t resource, enum race_kind kind,
                        const char *guard, const struct map *involved)
{
    const struct history *history = scripts_history(&search->scripts, resource);
    struct verdict *verdict = settler_verdict(search->settler, kind, history);
    verdict->guard = NULL; /* a lock says more than a set-up, whichever was found first */
    verdict_note_guard(verdict, guard);
    VEC_EACH (use, history->uses) {
        uintptr_t key[] = {(uintptr_t)scripts_of(&search->scripts, (*use)->test), resource, kind};
        bool is_own = !map_get(involved, key, sizeof key);
        VEC_EACH (touch, (*use)->touches)
            is_own &= touch_is_own(*touch);
        if (is_own)
            VEC_PUSH(verdict->cleared, (*use)->test);
    }
}

/* LISTS are the last at depth 1, so tests that are in none of their meetings are kept apart. */
static void note_guards(struct search *search, const struct view_list *lists)
{
    size_t resources = search->scripts.resource_count;
    const char **guards = must_allocate(resources, sizeof *guards);
    struct map involved = {0};
    for (size_t i = 0; i < search->scripts.all.count; i++) {
        const struct script *reader = search->scripts.all.items[i];
        for (size_t r = 0; lists[i].guards && r < resources; r++)
            guards[r] = guards[r] || !reader->usage[r] ? guards[r] : lists[i].guards[r];
        VEC_EACH (view, lists[i].all) {
            for (size_t m = 0; m < 2 * view->meeting_count; m++) {
                const struct meeting *meeting = &view->meetings[m / 2];
                uintptr_t key[] = {(uintptr_t)(m % 2 ? reader : meeting->write->script),
                                   meeting->resource, meeting_kind(meeting)};
                set_add_key(&involved, key, sizeof key);
            }
        }
    }
    for (uint32_t r = 0; r < resources; r++) {
        if (!guards[r] ||
            !settler_wants_history(search->settler, scripts_history(&search->scripts, r)))
            continue;
        clear_tests(search, r, RACE_VALUE, guards[r], &involved);
        clear_tests(search, r, RACE_INHERIT, guards[r], &involved);
    }
    map_free(&involved);
    free(guards);
}

static bool search_depth(struct search *search)
{
    search->share = 1;
    struct view_list *lists = run_rounds(search);
    if (search->depth == 1)
        note_guards(search, lists);
    bool goes_deeper = !search->depth || close_depth(search, lists);
    lists_free(search, lists);
    return goes_deeper;
}

static void read_recording(struct search *search)
{
    struct trails trails = {0};
    trails_read(&trails, &search->scripts, NULL);
    VEC_EACH (each, trails.all) {
        const struct trail *trail = *each;
        scripts_add_path(&search->scripts, trail->script,
                         (struct path){trail->moves.items, trail->moves.count},
                         trail->branches.items, true);
        trail->script->is_inexact = trail->is_inexact;
        VEC_EACH (sighted, trail->meetings)
            trail->script->is_unusual |=
                !touch_is_possible(sighted->touch) ||
                (sighted->meeting.writer_has_ended && sighted->touch->access->op == OP_WALK);
    }
    trails_free(&trails);
}

void search_tests(struct settler *settler)
{
    struct search search = {
        .settler = settler, .ledger.scripts = &search.scripts, .judge.ledger = &search.ledger};
    scripts_begin(&search.scripts, settler);
    read_recording(&search);
    while (search_depth(&search))
        search.depth++;
    for (uint32_t resource = 0; resource < search.scripts.resource_count; resource++)
        settler_note_depth(settler, scripts_history(&search.scripts, resource),
                           ledger_depth(&search.ledger, resource));
    judge_free(&search.judge);
    ledger_free(&search.ledger);
    scripts_free(&search.scripts);
}
