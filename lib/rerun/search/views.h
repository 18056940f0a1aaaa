/* The views that a test can have, found by acting out the scripts in memory. Nothing is run here.
 */
#ifndef ENVRACE_RERUN_SEARCH_VIEWS_H
#define ENVRACE_RERUN_SEARCH_VIEWS_H

#include "rerun/search/script.h"

/* A call that finds what another test has written, in place of what its own test would find. */
struct meeting {
    uint32_t resource;
    struct call *call; /* a read, or a write that replaces the value */
    struct call *write;
    const struct call *value;
    bool writer_has_ended;
};

/* One test runs, while all others wait. */
struct leg {
    struct script *script;
    const struct move *until; /* NULL: its end */
    bool stops_before;
    bool has_set_up;                 /* by then */
    const struct script *hands_over; /* a waiting test whose lock it may need, or NULL */
};

struct view {
    struct script *reader;
    uint64_t key;
    unsigned depth;
    bool ends_at_meeting; /* see views_find_meetings() */
    bool is_later;        /* see moments.h */
    size_t rank;          /* in the order of finding */
    struct meeting *meetings;
    size_t meeting_count;
    struct leg *legs; /* the simplest order that should give it, up to the reader's end */
    size_t leg_count;
    const struct call_lock *lock; /* that both sides of a meeting may hold, or NULL */
};

/* Whether its first meeting shows that the reader depends on the value. */
static inline bool view_has_sure_read(const struct view *view)
{
    const struct meeting *first = view->meetings;
    return view->meeting_count && !touch_is_possible(call_touch(first->call, first->resource));
}

struct view_list {
    VEC(struct view) all; /* the shallowest first, then the simplest, then the fullest */
    const char **guards;  /* by resource: what kept the reader from a change, if anything did */
    bool has_deeper;      /* some order was too deep to follow */
    struct arena arena;
};

/* The views of READER up to DEPTH. False if there are more than LIMIT, or too many orders to tell.
 */
bool views_find(const struct scripts *scripts, struct script *reader, unsigned depth, size_t limit,
                struct view_list *found);

/* The orders in which one writer moves once, at any place, and READER's next calls meet it. These
 * views end there. If there is none, the two are kept apart. */
void views_find_meetings(const struct scripts *scripts, struct script *reader,
                         struct view_list *found);

/* The first LIMIT views of depth 2 in which one writer moves only once, inside the reader. */
void views_find_simplest(const struct scripts *scripts, struct script *reader, size_t limit,
                         struct view_list *found);

/* The view with no writer. */
void views_find_usual(struct script *reader, struct view_list *found);

void views_free(struct view_list *found);

/*
 * A view's key grows with each read, by the sum of the parts for its meetings and for the writers
 * that it had met and that have ended since. The reader's end counts as one more read.
 */
static inline uint64_t view_part_of_meeting(const struct meeting *meeting)
{
    /* While its writer runs, a value may name something of that writer's, such as a server. */
    return hash_pair(meeting->resource, meeting->writer_has_ended ? value_print(meeting->value)
                                                                  : (uintptr_t)meeting->value);
}

static inline uint64_t view_part_of_end(const struct script *writer)
{
    return hash_pair(0, (uintptr_t)writer);
}

static inline uint64_t view_key_after(uint64_t key, const struct call *read, uint64_t parts)
{
    return hash_pair(hash_pair(key, (uintptr_t)read), parts);
}

#endif
