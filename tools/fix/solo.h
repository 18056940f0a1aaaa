/*
 * A test that waits for another while it holds the lock would keep that one out forever, whatever
 * it waits with. So each test runs without the others that are to be locked, before it gets a lock.
 *
 * Only the user's command knows how a test binary is started. It runs once more, and each binary
 * is taken over on the way into its sandbox; see solo_runs.h.
 */
#ifndef ENVRACE_TOOLS_FIX_SOLO_H
#define ENVRACE_TOOLS_FIX_SOLO_H

#include "fix/round.h"

/* Zero-initialise it. */
struct solos {
    json_t *endings; /* by program and test */
};

/* Give up each need with a test that is not seen to do without the others. ROUND is the latest. */
bool solos_rule_out(struct solos *solos, struct needs *needs, struct enclosure *enclosure,
                    const struct round *round, struct error *error);

void solos_rename(struct solos *solos, const char *program, const char *successor);

void solos_free(struct solos *solos);

#endif
