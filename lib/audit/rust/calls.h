/* The calls in Rust source that write the environment. */
#ifndef ENVRACE_AUDIT_RUST_CALLS_H
#define ENVRACE_AUDIT_RUST_CALLS_H

#include "audit/rust/examples.h"

enum call_effect {
    CALL_SETS,
    CALL_REMOVES,
    CALL_DOES_EITHER
};

struct rust_call {
    const char *path;     /* of its file */
    const char *name;     /* "set_var", "temp_env::with_var" */
    const char *crate;    /* the dependency that makes the write; NULL for std and libc */
    const char *variable; /* if the first argument is a plain string */
    const char *macro;    /* whose definition holds it, or NULL */
    bool macro_is_in_example;
    enum call_effect effect;
    unsigned line;
    unsigned column;
    unsigned last_line;
    unsigned doctest_line; /* of the fence that opens its example; 0 outside comments */
};

typedef VEC(struct rust_call *) rust_call_list;

/* Add those of TEXT, the file at PATH, and of its EXAMPLES. False if it may
 * hold some and is not well-formed. */
bool rust_calls_find(struct arena *arena, const char *path, const char *text,
                     const example_list *examples, rust_call_list *calls);

#endif
