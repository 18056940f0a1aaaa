/* libtest-mimic's Vec<Trial>. Rust promises no layout, so it is known by its shape alone. */
#ifndef ENVRACE_RUNTIME_HOSTS_MIMIC_LIST_H
#define ENVRACE_RUNTIME_HOSTS_MIMIC_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/core/text.h"

enum {
    STRING_LENGTH_WORD = 2 /* of a String's three, in every Rust */
};

struct trial_list {
    uintptr_t address;
    size_t count;
    unsigned name_word;    /* of a Trial */
    unsigned pointer_word; /* of a String */
};

/* Where a String's bytes lie. */
struct rust_string {
    uintptr_t bytes;
    size_t length;
};

/* A Box<dyn FnOnce>. */
struct rust_closure {
    void *data;
    const struct rust_vtable *vtable;
};

struct rust_vtable {
    void (*drop)(void *data);
    size_t size;
    size_t alignment;
    void (*call)(void);
};

/* Find a pointer to COUNT trials among the words from FROM up to TO. */
bool trial_list_find(struct trial_list *list, size_t count, const uintptr_t *from,
                     const uintptr_t *to);

struct rust_string trial_list_name(const struct trial_list *list, size_t index);

/* Whether it is neither ignored nor a benchmark. */
bool trial_list_runs_by_default(const struct trial_list *list, size_t index);

/* Of its last bytes, which need not be readable. */
uint64_t rust_string_hash(struct rust_string string);

/* Add the trial's name as the harness prints it, "[kind] name", to TEXT. */
void trial_list_describe(const struct trial_list *list, size_t index, struct text *text);

/* These two change the host's list, so they are for reruns only. */
struct rust_closure trial_list_exchange(const struct trial_list *list, size_t index,
                                        struct rust_closure body);
void trial_list_set_ignored(const struct trial_list *list, size_t index, bool ignored);

#endif
