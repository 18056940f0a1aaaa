/* The four kinds of race in one image, each gathered into one case for the report. */
#ifndef ENVRACE_ANALYSIS_RACES_RACES_H
#define ENVRACE_ANALYSIS_RACES_RACES_H

#include "analysis/races/pairs.h"
#include "report/report.h"

struct case_file {
    char id[8];
    enum race_kind kind;
    struct image *image;
    struct variable *variable; /* NULL for a memory race whose reader starts a child */
    const char *name;
    claim_list claims; /* the most telling first */
    enum standing standing;
    bool observed;
    struct ruling *ruling; /* what reruns made of it, or NULL */
};

typedef VEC(struct case_file *) case_list;

/* Cases belong to the image's model, but for their claims: see races_free(). */
void races_find(struct image *image, case_list *cases);
void races_free(case_list *cases);

/* For races_find()'s own files. Takes over CLAIMS; IDENTITY is what the id is made from. */
void races_add_case(case_list *cases, enum race_kind kind, struct image *image, const char *name,
                    claim_list *claims, const char *identity);
void races_find_leak(struct image *image, struct variable *variable, const event_list *events,
                     claim_list *claims);
void races_find_memory(struct image *image, case_list *cases);

/* Whether WRITE moves, shifts or frees part of the environment on the recorded libc. */
bool races_write_moves(const struct event *write);

static inline struct event *claim_write(const struct claim *claim)
{
    return claim->event->kind == EVENT_WRITE ? claim->event : claim->partner;
}

static inline struct event *claim_other(const struct claim *claim)
{
    return claim->event->kind == EVENT_WRITE ? claim->partner : claim->event;
}

#endif
