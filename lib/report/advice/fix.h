/* Which change cures a race, as structure. */
#ifndef ENVRACE_REPORT_FIX_H
#define ENVRACE_REPORT_FIX_H

#include "report/report.h"

/* The fix for FINDING, a suspect too. Where its parties have no lock, one of REPORT's may serve. */
struct fix fix_choose(struct arena *arena, const struct report *report,
                      const struct finding *finding);

/* The lock that serves all of RACES best, or NULL if there is none that a test can take. */
const struct lock_ref *fix_choose_lock(const struct report *report,
                                       const struct finding *const *races, size_t count);

/* One fix of KIND, with LOCK if it is not NULL, for all of RACES. */
struct fix fix_plan(struct arena *arena, const struct report *report, enum fix_kind kind,
                    const struct lock_ref *lock, const struct finding *const *races, size_t count);

/* Whether holding one lock at every site cures the races of a fix of KIND. */
bool fix_is_locking(enum fix_kind kind);

/* Whether so many READERS, for so few WRITERS, are better left as they are. */
bool fix_is_crowd(size_t writers, size_t readers);

/* Whether a test fails unless another has run before it. */
bool fix_needs_leftover(const struct finding *finding);

bool fix_same_lock(const struct lock_ref *one, const struct lock_ref *other);
struct lock_ref *fix_find_lock(const struct lock_refs *locks, const struct lock_ref *lock);

/* The innermost frame of the user's in ACCESS, or NULL. ACCESS may be NULL, here and below. */
const struct frame *fix_inner_frame(const struct report_access *access);

/* The outermost frame of the user's in ACCESS that has a line: in a test, its own function. */
const struct frame *fix_entry_frame(const struct report_access *access);

#endif
