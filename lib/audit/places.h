/* The recorded writes, sorted by the place in the user's code that made them. */
#ifndef ENVRACE_AUDIT_PLACES_H
#define ENVRACE_AUDIT_PLACES_H

#include "audit/project.h"
#include "audit/rust/sources.h"
#include "report/texts.h"
#include "rerun/recording.h"

struct write {
    const struct access *access;
    const struct recording *recording;
};

typedef VEC(struct write) write_list;

struct place {
    struct source_line line;
    const char *call;
    const struct rust_call *source; /* NULL if the scanner does not know it */
    write_list writes;              /* those of one image lie together, in their order */
    write_list unplaced;            /* that have no line, and that it may have made */
    text_list callers;
    bool leads_to_another; /* what it calls is the user's own, and has the row */
};

/* Zero-initialise all but the project. */
struct places {
    struct project *project;
    struct rust_sources sources;
    VEC(struct place *) all;
    text_list lineless_programs; /* whose writes could not all be placed */
    text_list changed_files;     /* that lack a call where the recording has one */
    struct map by_call;
    struct map by_line;
    struct map by_stack;
    struct map by_name; /* and stack */
};

void places_add_writes(struct places *places, const struct recording *recording);

/* After that, add the calls of the sources that made no write. */
void places_add_rest(struct places *places);

void places_free(struct places *places);

#endif
