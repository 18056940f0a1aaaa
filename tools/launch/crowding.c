#include "launch/crowding.h"

#include "launch/system.h"

enum {
    JOBS_PER_CPU = 2 /* even a busy rerun waits at times, and so does the tool for its end */
};

#define NANOSECONDS 1e9

static char shares_nothing, may_share_something;

static uint64_t key_of(const struct rerun_request *request, const struct scheduled_party *party)
{
    return hash_mix(request->image->id, party->test ? hash_text(party->test) : 0);
}

static size_t count_parties(const struct crowding *crowding, const struct rerun_request *request,
                            const char *sharing)
{
    size_t count = 0;
    VEC_EACH (party, request->schedule->parties)
        count += map_get(&crowding->sharing, &(uint64_t){key_of(request, party)},
                         sizeof(uint64_t)) == sharing;
    return count;
}

bool crowding_allows_company(const struct crowding *crowding, const struct rerun_request *request)
{
    unsigned separation = crowding->separation;
    return crowding->jobs != 1 &&
           (!separation || (separation & SEPARATION_CLOSED && request->world == WORLD_CLOSED) ||
            (separation & SEPARATION_WATCHED &&
             !count_parties(crowding, request, &may_share_something)));
}

double crowding_load(const struct crowding *crowding, const struct rerun_request *request)
{
    const double *idleness =
        map_get(&crowding->idleness, &request->schedule->slowest_party, sizeof(uint64_t));
    return idleness ? 1 - *idleness : 1;
}

enum room crowding_room(const struct crowding *crowding, size_t under_way, double load,
                        const struct rerun_request *request)
{
    size_t cpus = system_cpus(), most = cpus > MOST_DEFAULT_JOBS ? cpus : MOST_DEFAULT_JOBS;
    if (!under_way)
        return ROOM_ENOUGH;
    if (under_way >= (crowding->jobs ? crowding->jobs : most) ||
        !crowding_allows_company(crowding, request))
        return ROOM_NONE;
    /* The first rerun tells, as it starts, what the machine can do. */
    if (!crowding->separation)
        return ROOM_NOT_YET;
    /* More than the CPUs can serve would only make tests with a deadline fail. */
    bool is_light = load < (double)(JOBS_PER_CPU * cpus);
    return crowding->jobs || is_light || system_has_idle_cpu() ? ROOM_ENOUGH : ROOM_NOT_YET;
}

void crowding_note_cpu(struct crowding *crowding, const struct rerun_request *request,
                       double seconds)
{
    const uint64_t *slowest = &request->schedule->slowest_party;
    double whole = (double)*slowest / NANOSECONDS;
    double *idleness = map_need(&crowding->idleness, slowest, sizeof *slowest, sizeof *idleness);
    *idleness = seconds < whole ? 1 - seconds / whole : 0;
}

void crowding_note_sharing(struct crowding *crowding, const struct rerun_request *request,
                           bool shares)
{
    /* Nothing shows which test it was, so it is one of those not yet cleared, if there are any. */
    bool were_all_cleared =
        count_parties(crowding, request, &shares_nothing) == request->schedule->parties.count;
    VEC_EACH (party, request->schedule->parties) {
        void **sharing =
            map_place(&crowding->sharing, &(uint64_t){key_of(request, party)}, sizeof(uint64_t));
        if (!shares)
            *sharing = &shares_nothing;
        else if (were_all_cleared || !*sharing)
            *sharing = &may_share_something;
    }
}

void crowding_free(struct crowding *crowding)
{
    map_free(&crowding->idleness);
    map_free(&crowding->sharing);
}
