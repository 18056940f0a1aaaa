/*
 * A value may name a folder or a server, which changes while the value stays. So a view that rests
 * on a sure read is also tried at LATER MOMENTS:
 *
 * - its writer is paused at its last use of the value or its last new file, when all is ready;
 * - a writer that makes files is also paused at its first few uses, and just before its next write,
 *   when they may be gone;
 * - a writer that ends after the reader's last call does so just before the reader's last new file.
 *
 * The first two are one level deeper. No trail tells one moment from another, so only a rerun of
 * its own order closes such a view, and that closes no other.
 */
#ifndef ENVRACE_RERUN_SEARCH_MOMENTS_H
#define ENVRACE_RERUN_SEARCH_MOMENTS_H

#include "rerun/search/views.h"

/* Add those of the views in FOUND, up to DEPTH. */
void moments_add(struct view_list *found, unsigned depth);

#endif
