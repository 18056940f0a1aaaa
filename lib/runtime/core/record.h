/* Writing one record to the trace. */
#ifndef ENVRACE_RUNTIME_CORE_RECORD_H
#define ENVRACE_RUNTIME_CORE_RECORD_H

#include "runtime/core/state.h"

/* A record under construction. */
struct draft {
    struct ring_slot slot;
    struct record_head *head;
    size_t filled;
    enum ring_class kind; /* that it got */
};

/*
 * Reserve FIXED zeroed bytes and TAIL more, and fill the head. Returns the record, or NULL if there
 * is no room. In a long run it may cycle, whatever KIND is.
 */
void *draft_begin(struct draft *draft, enum record_type type, uint32_t thread, enum ring_class kind,
                  size_t fixed, size_t tail);

/* The same, in exactly that class. */
void *draft_begin_in(struct draft *draft, enum record_type type, uint32_t thread,
                     enum ring_class kind, size_t fixed, size_t tail);
void draft_add(struct draft *draft, const void *bytes, size_t size);

/* Add SIZE - 1 bytes of TEXT, with inherited credentials masked, and a NUL. */
void draft_add_text(struct draft *draft, const char *text, size_t size);
void draft_commit(struct draft *draft);

/* The size of TEXT with its NUL, cut to LIMIT. */
size_t draft_text_size(const char *text, size_t limit);

#endif
