/* How the model's parts are named and shortened, alike in every format. */
#ifndef ENVRACE_OUTPUT_LABELS_H
#define ENVRACE_OUTPUT_LABELS_H

#include "output/inert.h"
#include "output/output.h"

/* Zero-initialise the arena, which holds what the functions below return, and free it after use.
 * Their strings are not yet inert. */
struct view {
    const struct report *report;
    const struct output_options *options;
    struct arena arena;
};

const char *view_kind(enum race_kind kind);
const char *view_evidence(enum evidence evidence);
const char *view_hazard(enum hazard hazard);
const char *view_verdict(enum verdict verdict); /* NULL for VERDICT_NONE */
const char *view_state(enum variable_state state);
const char *view_verb(const struct report_access *access); /* "set", "read", ... */

/* "1 race", "2 races", "2 processes". */
const char *view_count(struct view *view, uint64_t count, const char *noun);

/* "a, b and 3 more", with at most MOST names. */
const char *view_list(struct view *view, const struct texts *texts, size_t most);

/* PATH's part below FOLDER, or NULL if it lies elsewhere. */
const char *path_below(const char *path, const char *folder);

/* FILE relative to the run's folder, if it is inside it. NULL stays NULL. */
const char *view_path(const struct view *view, const char *file);

/* "src/a.rs:3", else the function, else "module+0x1f0". */
const char *view_place(struct view *view, const struct frame *frame);

/* "app::config::load::{{closure}}" gives "load". */
const char *view_short_function(struct view *view, const char *function);

struct shown_frames {
    const struct frame **items; /* innermost first */
    size_t count;
};

/* The user's frames; without any, the nearest named ones; without those, the nearest. */
struct shown_frames view_frames(struct view *view, const struct report_access *access);

/* "src/config.rs:3  socket_path  <- src/server.rs:23" */
const char *view_call_path(struct view *view, const struct report_access *access);

/* "holds A, B", "may hold A" or "holds no lock". */
const char *view_locks(struct view *view, const struct report_access *access);

/* The index past the accesses that belong to the same party as the one at FIRST. */
size_t view_party_end(const struct finding *finding, size_t first);

/* "1 race; 4 variables guarded; 268 tests, 3 processes, no events lost" */
const char *view_summary(struct view *view);

#endif
