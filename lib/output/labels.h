/* How the model's parts are named and shortened, alike in every format. */
#ifndef ENVRACE_OUTPUT_LABELS_H
#define ENVRACE_OUTPUT_LABELS_H

#include "output/inert.h"
#include "output/output.h"

/* Zero-initialise the arena, which holds what the functions below return, and free it after use.
 * Their strings are not yet inert. */
struct labels {
    const struct report *report;
    const struct output_options *options;
    struct arena arena;
};

/* "2027-01-02T12:28:37Z", or NULL for 0. */
const char *labels_time(struct labels *labels, int64_t unix_time);

const char *labels_kind(enum race_kind kind);
const char *labels_evidence(enum evidence evidence);
const char *labels_hazard(enum hazard hazard);
const char *labels_verdict(enum verdict_kind verdict); /* NULL for VERDICT_NONE */
const char *labels_state(enum variable_state state);
const char *labels_need(enum site_need need);
const char *labels_verb(const struct report_access *access); /* "set", "read", ... */

/* "1 race", "2 races", "2 processes". */
const char *labels_count(struct labels *labels, uint64_t count, const char *noun);

/* "a, b and 3 more", with at most MOST names. */
const char *labels_list(struct labels *labels, const struct texts *texts, size_t most);

/* Adds LABEL to SEEN, and returns whether that lacked it. */
bool labels_is_new(struct map *seen, const char *label);

/* TEXT, or if it has more than MOST bytes, its start and "...". */
const char *labels_cut(struct labels *labels, const char *text, size_t most);

/* PATH's part below FOLDER, or NULL if it lies elsewhere. */
const char *path_below(const char *path, const char *folder);

/* FILE relative to the run's folder, if it is inside it. NULL stays NULL. */
const char *labels_path(const struct labels *labels, const char *file);

/* "src/a.rs:3", else the function, else "module+0x1f0". */
const char *labels_place(struct labels *labels, const struct frame *frame);

/* "app::config::load::{{closure}}" gives "load". */
const char *labels_short_function(struct labels *labels, const char *function);

struct shown_frames {
    const struct frame **items; /* innermost first */
    size_t count;
};

/* The user's frames; without any, the nearest named ones; without those, the nearest. */
struct shown_frames labels_frames(struct labels *labels, const struct report_access *access);

/* The innermost of those, or its caller if only that has a line of the user's. NULL if there is
 * none. */
const struct frame *labels_site_frame(struct labels *labels, const struct report_access *access);

/* The user's frames, and those of the libraries that they call, except std's. */
struct shown_frames labels_stack(struct labels *labels, const struct report_access *access);

/* Such a caller is a macro's wrapper, or the line that hands a closure over, and adds nothing. */
bool labels_is_around_closure(const char *caller, const char *callee);

/* "src/config.rs:3  socket_path  <- src/server.rs:23" */
const char *labels_call_path(struct labels *labels, const struct report_access *access);

/* Its site alone: "src/config.rs:3  socket_path". */
const char *labels_call_site(struct labels *labels, const struct report_access *access);

/* Whether LOCK is a library's, which says nothing beside a lock of the user's that ACCESS holds. */
bool labels_is_incidental(const struct report_access *access, const struct lock_ref *lock);

/* "holds A, B", "may hold A" or "holds no lock". */
const char *labels_locks(struct labels *labels, const struct report_access *access);

/* The index past the accesses that belong to the same party as the one at FIRST. */
size_t labels_party_end(const struct finding *finding, size_t first);

#endif
