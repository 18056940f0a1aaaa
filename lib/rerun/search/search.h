/*
 * The search for orders of tests that fail.
 *
 * A test's VIEW is the list of values that its reads return. A walk or a child reads every changed
 * resource. A value is known by the write that made it, and the view also tells when that writer
 * ends, since a value may name a folder or a server that ends with it. A test that passes with a
 * view passes in every order that gives it that view, so one rerun for each view is enough.
 *
 * A writer that has read another test's value, and then writes other values than it does by itself,
 * is STEERED. The writers that steer it take part in its readers' views.
 *
 * A view's DEPTH is the number of other tests that must write to produce it, plus the places inside
 * the reader at which they must move on:
 *
 *   0  the reader runs with no writer, and so without the leftovers that it had
 *   1  one writer is paused, or has ended, and the reader runs from start to end
 *   2  two writers are; or one moves between two calls of the reader, or ends after its last; or
 *      one is paused at a later moment of the same value (moments.h)
 *
 * For each depth in turn, and in rounds until nothing is left to try:
 *
 *   1. Act out the tests' scripts (script.h) in memory, to list each test's views (views.h). Orders
 *      that a known lock prevents are left out (probes/lock_span.h).
 *   2. Ask the ledger (ledger.h) which of those are still wanted.
 *   3. Force one order for each (order.h). Readers share orders, and orders run side by side. The
 *      next round need not wait for the slow ones.
 *   4. Judge what happened (judge.h). A rerun may show new calls or a lock, which changes the next
 *      round's list. Every failure goes to the controls (blame/blame.h).
 *
 * Depth 1 is always searched. So is one order in which each pair of tests meets, at whatever place,
 * which is how "guarded" is proven. A test goes deeper while it has few views there, or as far as
 * --depth says. Each verdict gets the depth that was covered.
 */
#ifndef ENVRACE_RERUN_SEARCH_SEARCH_H
#define ENVRACE_RERUN_SEARCH_SEARCH_H

#include "rerun/settler.h"

/* Settle the value races, inherit races and leaks between the tests of one process. */
void search_tests(struct settler *settler);

#endif
