/* The four kinds of race in one image, each gathered into one race for the report. */
#ifndef ENVRACE_ANALYSIS_RACES_RACES_H
#define ENVRACE_ANALYSIS_RACES_RACES_H

#include "analysis/kinds.h"
#include "analysis/races/pairs.h"

struct race {
    char id[8];
    enum race_kind kind;
    struct image *image;
    struct variable *variable; /* NULL for a memory race whose reader starts a child */
    const char *name;
    pair_list pairs; /* the most telling first */
    enum pair_state state;
    bool observed;
    struct ruling *ruling; /* what reruns made of it, or NULL */
};

typedef VEC(struct race *) race_list;

/* Cases belong to the image's model, but for their pairs: see races_free(). */
void races_find(struct image *image, race_list *races);
void races_free(race_list *races);

/* For races_find()'s own files. Takes over PAIRS; IDENTITY is what the id is made from. */
void races_add_race(race_list *races, enum race_kind kind, struct image *image, const char *name,
                    pair_list *pairs, const char *identity);
void races_find_leak(struct image *image, struct variable *variable, const access_list *accesses,
                     pair_list *pairs);
void races_find_memory(struct image *image, race_list *races);

/* Whether WRITE moves, shifts or frees part of the environment on the recorded libc. */
bool races_write_moves(const struct access *write);

static inline struct access *pair_write(const struct pair *pair)
{
    return pair->access->kind == ACCESS_KIND_WRITE ? pair->access : pair->partner;
}

static inline struct access *pair_other(const struct pair *pair)
{
    return pair->access->kind == ACCESS_KIND_WRITE ? pair->partner : pair->access;
}

#endif
