/* Orders that force nothing: tests run in turn, and find the values that they had in the recording.
 */
#ifndef ENVRACE_RERUN_WORLDS_UNFORCED_H
#define ENVRACE_RERUN_WORLDS_UNFORCED_H

#include "rerun/outcome.h"

/* TESTS, after those whose leftovers they had. A test of NULL stands for all of IMAGE's program. */
struct schedule unforced_order(const struct image *image, const struct histories *histories,
                               const party_list *tests);

/* Equal for tests that can share such an order, and still each find only their own values. */
uint64_t unforced_company(const struct histories *histories, const struct party *test);

/* Whether TEST, or for NULL the program, named each changed variable in RERUN that it did before.
 */
bool unforced_is_repeated(const struct histories *histories, const struct party *test,
                          const struct rerun *rerun);

#endif
