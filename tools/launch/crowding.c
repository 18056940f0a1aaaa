#include "launch/crowding.h"

#include "launch/system.h"

enum {
    MOST_JOBS = 32,  /* by default, however many of them only sleep: each has a trace file */
    JOBS_PER_CPU = 2 /* even a busy rerun waits at times, and so does the tool for its end */
};

#define NANOSECONDS 1e9
#define FORGETTING 0.75 /* so that a busy rerun holds back the next few */

static char shares_nothing, may_share_something;

static uint64_t key_of(const struct rerun_request *request, const struct scheduled_party *party)
{
    return hash_mix(request->image->id, party->test ? hash_text(party->test) : 0);
}

static const char *sharing_of(const struct crowding *crowding, const struct rerun_request *request,
                              const struct scheduled_party *party)
{
    return map_get(&crowding->sharing, &(uint64_t){key_of(request, party)}, sizeof(uint64_t));
}

static bool is_seen_to_share_nothing(const struct crowding *crowding,
                                     const struct rerun_request *request)
{
    VEC_EACH (party, request->schedule->parties) {
        if (sharing_of(crowding, request, party) != &shares_nothing)
            return false;
    }
    return true;
}

/* One that is not in a closed world could meet another over a port or a file. */
static bool keeps_to_itself(const struct crowding *crowding, const struct rerun_request *request)
{
    return (crowding->has_closed_worlds && request->world == WORLD_CLOSED) ||
           is_seen_to_share_nothing(crowding, request);
}

/* The part of one CPU that it is likely to keep busy. */
static double load_of(const struct crowding *crowding, const struct rerun_request *request)
{
    double seconds = (double)request->schedule->slowest_party / NANOSECONDS;
    return crowding->cpu_seconds > 0 && crowding->cpu_seconds < seconds
               ? crowding->cpu_seconds / seconds
               : 1;
}

enum room crowding_room(const struct crowding *crowding, const request_list *under_way,
                        const struct rerun_request *request)
{
    size_t cpus = system_cpus(), most = cpus > MOST_JOBS ? cpus : MOST_JOBS;
    if (!under_way->count)
        return ROOM_ENOUGH;
    if (under_way->count >= (crowding->jobs ? crowding->jobs : most))
        return ROOM_NONE;
    bool are_apart = keeps_to_itself(crowding, request);
    double load = 0;
    VEC_EACH (other, *under_way) {
        are_apart &= keeps_to_itself(crowding, *other);
        load += load_of(crowding, *other);
    }
    /* The first rerun tells, as it starts, whether the machine has closed worlds. */
    if (!are_apart)
        return crowding->cpu_seconds > 0 ? ROOM_NONE : ROOM_NOT_YET;
    return crowding->jobs || load < (double)(JOBS_PER_CPU * cpus) || system_has_idle_cpu()
               ? ROOM_ENOUGH
               : ROOM_NOT_YET;
}

void crowding_note(struct crowding *crowding, const struct rerun_request *request, bool may_share,
                   double cpu_seconds)
{
    double earlier = crowding->cpu_seconds * FORGETTING;
    crowding->cpu_seconds = cpu_seconds > earlier ? cpu_seconds : earlier;
    /* If tests that were all trusted have shared something, nothing shows which it was. */
    bool was_trusted = is_seen_to_share_nothing(crowding, request);
    VEC_EACH (party, request->schedule->parties) {
        void **sharing =
            map_place(&crowding->sharing, &(uint64_t){key_of(request, party)}, sizeof(uint64_t));
        if (may_share && was_trusted)
            *sharing = &may_share_something;
        else if (!may_share && !*sharing)
            *sharing = &shares_nothing;
    }
}

void crowding_free(struct crowding *crowding)
{
    map_free(&crowding->sharing);
}
