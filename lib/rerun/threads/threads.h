/* Orders in which single threads are the parties, and not whole tests. */
#ifndef ENVRACE_RERUN_THREADS_THREADS_H
#define ENVRACE_RERUN_THREADS_THREADS_H

#include "rerun/settler.h"

/* Pairs of threads, and memory races between any parties. */
void settle_memory_pairs(struct settler *settler);
void settle_value_pairs(struct settler *settler);

/* Look for a failure, once settle_value_pairs() has shown which threads can meet. */
void settle_thread_failures(struct settler *settler);

/* Threads that go on after their test has ended. */
void settle_strays(struct settler *settler);

#endif
