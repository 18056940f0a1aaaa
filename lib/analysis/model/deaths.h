/* Whether a process ended inside a call, and which writes ran during that call. */
#ifndef ENVRACE_ANALYSIS_MODEL_DEATHS_H
#define ENVRACE_ANALYSIS_MODEL_DEATHS_H

#include "analysis/model/model.h"

/* For the loader, once all images are there. */
void deaths_link(struct model *model);

/* Ask the OS about each image whose end is not recorded. */
void deaths_find_running(struct model *model);

/* Seconds; 0 if the trace does not tell. */
int64_t deaths_unix_time(const struct image *image, const struct record_head *head);

/* It neither exited nor became another image, and is not there any more. */
static inline bool image_has_died(const struct image *image)
{
    return !image->exit && !image->is_replaced && !image->is_running;
}

static inline bool access_died(const struct access *access)
{
    return access->unfinished && image_has_died(access->thread->image);
}

/* The first write that moved the environment during READ, in which the process died; or NULL. */
const struct access *deaths_write_met(const struct access *read);

/* Whether WRITE ran during a read in which the process died, or never returned itself. */
bool deaths_was_in_flight(const struct access *write);

/* The call that most likely ended IMAGE, or NULL if it did not die inside one. */
const struct access *deaths_last_call(const struct image *image);

#endif
