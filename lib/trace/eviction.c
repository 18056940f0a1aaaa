#include "trace/eviction.h"

/* What it costs to empty a chunk, cheapest first. */
enum price {
    PRICE_FREE,
    PRICE_TRIVIAL_RUN,    /* of an ended run without threads */
    PRICE_OWN_FLOOD,      /* cycling, and this run has more than its share of those */
    PRICE_OLD_HISTORY,    /* cycling, of an ended run without tests, and not among its newest */
    PRICE_SUPERSEDED_RUN, /* of an ended run that a later one hides from the reporter */
    PRICE_CYCLING,        /* of a run that is still going */
    PRICE_LATEST_THREADS, /* of the latest ended run that had threads */
    PRICE_LATEST_CRASH,   /* of the latest that ended inside a call */
    PRICE_LATEST_TESTS,   /* of the latest ended run that ran tests */
    PRICE_NOT_FOR_SALE,
};

enum rank {
    RANK_TRIVIAL,
    RANK_THREADS,
    RANK_TESTS,
    RANK_COUNT
};

struct survey {
    const struct ring *ring;
    enum ring_class kind;
    enum rank own_rank;
    uint32_t latest[RANK_COUNT]; /* among the ended runs */
    uint32_t latest_crash;
    uint32_t held[2]; /* this run's chunks, by class */
    uint32_t now;
};

static enum rank rank_of(uint64_t run)
{
    if (run_marks(run) & RUN_RAN_TESTS)
        return RANK_TESTS;
    return run_marks(run) ? RANK_THREADS : RANK_TRIVIAL;
}

static void take_survey(struct survey *survey)
{
    const struct ring *ring = survey->ring;

    survey->own_rank = rank_of(atomic_load(&ring->run->state));
    survey->now = atomic_load(&ring->header->claims);
    for (unsigned slot = 0; slot < TRACE_RUN_SLOTS; slot++) {
        uint64_t run = atomic_load(&ring->header->runs[slot].state);
        if (run & RUN_ENDED && run_number(run) > survey->latest[rank_of(run)])
            survey->latest[rank_of(run)] = run_number(run);
        if (run & RUN_ENDED_IN_CALL && run_number(run) > survey->latest_crash)
            survey->latest_crash = run_number(run);
    }
    for (uint32_t index = 0; index < ring->chunk_count; index++) {
        uint64_t state = atomic_load(&ring_chunk(ring, index)->state);
        if (chunk_run(state) == ring->run_number)
            survey->held[chunk_class(state)]++;
    }
}

/* No run may fill the whole trace, so that a later `ls` finds room without harming it. */
static bool is_at_limit(const struct survey *survey)
{
    uint32_t count = survey->ring->chunk_count;
    return survey->held[RING_KEPT] + survey->held[RING_CYCLING] >= count - 2 - count / 64;
}

/* The state of the run that owns a chunk, or 0 if that run has given way. */
static uint64_t owning_run(const struct ring *ring, uint64_t chunk)
{
    if (chunk_run(chunk) == 0 || chunk_slot(chunk) >= TRACE_RUN_SLOTS)
        return 0;
    uint64_t run = atomic_load(&ring->header->runs[chunk_slot(chunk)].state);
    return run_number(run) == chunk_run(chunk) ? run : 0;
}

static enum price price_of_ended(const struct survey *survey, uint64_t run)
{
    enum rank rank = rank_of(run);

    if (rank == RANK_TRIVIAL)
        return PRICE_TRIVIAL_RUN;
    if (run_number(run) == survey->latest_crash && survey->own_rank < RANK_TESTS)
        return survey->kind == RING_CYCLING ? PRICE_NOT_FOR_SALE : PRICE_LATEST_CRASH;
    /* A long run needs its cycling records as much as its kept ones. */
    bool is_outlasted =
        rank == survey->own_rank && survey->held[RING_KEPT] > survey->ring->chunk_count / 4;
    if (run_number(run) != survey->latest[rank] || survey->own_rank >= RANK_TESTS || is_outlasted)
        return PRICE_SUPERSEDED_RUN;
    if (survey->kind == RING_CYCLING)
        return PRICE_NOT_FOR_SALE;
    if (rank == RANK_THREADS)
        return PRICE_LATEST_THREADS;
    return survey->own_rank == RANK_TRIVIAL ? PRICE_NOT_FOR_SALE : PRICE_LATEST_TESTS;
}

/* A crash shows in a run's kept chunks and its newest, so the rest make room for the restart. */
static bool is_old_history(const struct ring *ring, uint32_t index, uint64_t chunk, uint64_t run)
{
    if (chunk_class(chunk) != RING_CYCLING || rank_of(run) != RANK_THREADS ||
        chunk_writers(chunk) > 0)
        return false;
    uint32_t last = atomic_load(&ring->header->runs[chunk_slot(chunk)].current[RING_CYCLING]) - 1;
    return last < ring->chunk_count && atomic_load(&ring_chunk(ring, last)->claimed_at) -
                                               atomic_load(&ring_chunk(ring, index)->claimed_at) >
                                           ring->chunk_count / 8;
}

static enum price price_of(const struct survey *survey, uint32_t index, uint64_t chunk,
                           uint64_t run)
{
    bool cycles = chunk_class(chunk) == RING_CYCLING;

    if (chunk_run(chunk) == survey->ring->run_number) {
        if (!cycles)
            return PRICE_NOT_FOR_SALE;
        bool floods = survey->held[RING_CYCLING] > survey->ring->chunk_count / 4;
        return floods ? PRICE_OWN_FLOOD : PRICE_CYCLING;
    }
    if (is_at_limit(survey))
        return PRICE_NOT_FOR_SALE;
    if (run == 0)
        return PRICE_FREE;
    if (run & RUN_ENDED)
        return is_old_history(survey->ring, index, chunk, run) ? PRICE_OLD_HISTORY
                                                               : price_of_ended(survey, run);
    return cycles ? PRICE_CYCLING : PRICE_NOT_FOR_SALE;
}

/* Lowest first: by price; ended runs by rank and number; cycling before kept; then oldest. */
static uint64_t order_of(const struct survey *survey, enum price price, uint32_t index,
                         uint64_t chunk, uint64_t run)
{
    uint32_t age = survey->now - atomic_load(&ring_chunk(survey->ring, index)->claimed_at);
    uint64_t order = (uint64_t)price << 59 | (uint64_t)(chunk_class(chunk) == RING_KEPT) << 32;

    if (run & RUN_ENDED)
        order |= (uint64_t)rank_of(run) << 57 | (uint64_t)run_number(run) << 33;
    /* A chunk claimed since the survey has a negative age. */
    return order | (age > INT32_MAX ? UINT32_MAX : UINT32_MAX - age);
}

static enum space_answer search(const struct ring *ring, enum ring_class kind,
                                struct space_choice *choice)
{
    struct survey survey = {.ring = ring, .kind = kind};
    enum space_answer answer = SPACE_NONE;
    uint64_t best = UINT64_MAX;

    take_survey(&survey);
    for (uint32_t index = 0; index < ring->chunk_count; index++) {
        uint64_t chunk = atomic_load(&ring_chunk(ring, index)->state);
        uint64_t run = owning_run(ring, chunk);
        enum price price = price_of(&survey, index, chunk, run);
        if (price == PRICE_NOT_FOR_SALE)
            continue;

        bool writers_count = run && (!(run & RUN_ENDED) || run_number(run) == ring->run_number);
        if (writers_count && chunk_writers(chunk) > 0) {
            answer = answer == SPACE_NONE ? SPACE_BUSY : answer;
            continue;
        }
        uint64_t order = order_of(&survey, price, index, chunk, run);
        if (order < best) {
            best = order;
            *choice = (struct space_choice){index, chunk};
            answer = SPACE_FOUND;
        }
        if (price == PRICE_FREE)
            break;
    }
    return answer;
}

static bool choose_if_free(const struct ring *ring, uint32_t index, struct space_choice *choice)
{
    if (index >= ring->chunk_count)
        return false;
    *choice = (struct space_choice){index, atomic_load(&ring_chunk(ring, index)->state)};
    return owning_run(ring, choice->state) == 0;
}

enum space_answer space_choose_chunk(const struct ring *ring, enum ring_class kind,
                                     struct space_choice *choice)
{
    /* The chunk left by the slot's last run has its pages in memory already. */
    if (choose_if_free(ring, atomic_load(&ring->run->current[kind]) - 1, choice))
        return SPACE_FOUND;

    /* The search is needed only in the last eighth, where a run can reach its limit. */
    uint32_t unlimited = ring->chunk_count - 2 - ring->chunk_count / 8;
    if (atomic_load(&ring->header->chunks_touched) < unlimited) {
        uint32_t index = atomic_fetch_add(&ring->header->chunks_touched, 1);
        if (choose_if_free(ring, index, choice))
            return SPACE_FOUND;
    }
    return search(ring, kind, choice);
}

bool space_choose_slot(struct trace_header *header, uint32_t number, struct space_choice *choice)
{
    uint64_t best = UINT64_MAX;

    for (unsigned slot = 0; slot < TRACE_RUN_SLOTS; slot++) {
        uint64_t run = atomic_load(&header->runs[slot].state);
        /* A slot's numbers only rise, which lets readers tell an old chunk from a damaged slot. */
        if (run_number(run) != 0 && (!(run & RUN_ENDED) || run_number(run) >= number))
            continue;
        uint64_t order = (uint64_t)rank_of(run) << 32 | (run & RUN_ENDED_IN_CALL) | run_number(run);
        if (order < best) {
            best = order;
            *choice = (struct space_choice){slot, run};
        }
    }
    return best != UINT64_MAX;
}
