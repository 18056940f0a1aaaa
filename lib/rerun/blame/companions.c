#include "rerun/blame/companions.h"

/* The order may have been narrowed since CHANGE was noted. */
static bool is_made(const struct suspicion *suspicion, const struct change *change)
{
    VEC_EACH (party, suspicion->forced.parties) {
        if (scheduled_party_is(party, change->writer->name))
            return true;
    }
    return false;
}

static bool is_companion(const struct suspicion *suspicion, const struct change *place,
                         const struct change *other)
{
    return place->writer == other->writer && place->prior.source == SOURCE_INHERITED &&
           !place->prior.is_unset && (other->prior.is_unset || other->seq > place->seq) &&
           is_made(suspicion, place);
}

void companions_add_unaccused(struct suspicion *suspicion)
{
    /* A blind control stands for a cache that was filled before any of the changes. */
    for (size_t i = 0; !suspicion->blind.ordinal && i < suspicion->hidden.count; i++) {
        VEC_EACH (place, suspicion->changes) {
            if (strcmp(place->resource, suspicion->hidden.items[i].resource) != 0)
                continue;
            VEC_EACH (other, suspicion->changes) {
                if (is_companion(suspicion, place, other))
                    suspicion_add_hidden(suspicion, other->resource, other->prior);
            }
        }
    }
}

bool companions_is_in_play(const struct suspicion *suspicion, size_t hidden)
{
    if (hidden < suspicion->accused_count)
        return true;
    const char *resource = suspicion->hidden.items[hidden].resource;
    VEC_EACH (change, suspicion->changes) {
        if (strcmp(change->resource, resource) != 0 || !is_made(suspicion, change))
            continue;
        VEC_EACH (party, suspicion->forced.parties) {
            if (party->test && !scheduled_party_is(party, change->writer->name) &&
                precedent_reads(suspicion->precedents,
                                (struct precedent){.reader = reader_of_test(party->test),
                                                   .resource = resource}))
                return true;
        }
    }
    return false;
}

static void mark(const struct suspicion *suspicion, size_t hidden, bool *marks)
{
    if (hidden == suspicion->hidden.count || marks[hidden] ||
        !companions_is_in_play(suspicion, hidden))
        return;
    marks[hidden] = true;
    VEC_EACH (place, suspicion->changes) {
        if (strcmp(place->resource, suspicion->hidden.items[hidden].resource) != 0)
            continue;
        VEC_EACH (other, suspicion->changes) {
            if (is_companion(suspicion, place, other))
                mark(suspicion, suspicion_find_hidden(suspicion, other->resource), marks);
        }
    }
}

bool *companions_complete(const struct suspicion *suspicion, const bool *hides)
{
    bool *marks = must_allocate(suspicion->hidden.count, sizeof *marks);
    for (size_t i = 0; i < suspicion->hidden.count; i++) {
        if (hides[i])
            mark(suspicion, i, marks);
    }
    return marks;
}

bool *companions_of(const struct suspicion *suspicion, size_t hidden)
{
    bool *marks = must_allocate(suspicion->hidden.count, sizeof *marks);
    mark(suspicion, hidden, marks);
    return marks;
}
