/* What a write's stack tells of the call that made it, and which calls in the source fit that. */
#ifndef ENVRACE_AUDIT_ORIGIN_H
#define ENVRACE_AUDIT_ORIGIN_H

#include "audit/project.h"
#include "audit/rust/calls.h"

struct origin {
    const struct access *write;
    struct stack stack;
    const struct frame *caller; /* the innermost of the user's; it may have no line. Or NULL. */
    const struct frame *line;   /* the innermost that has, or else the start of its thread */
    const char *through;        /* the dependency's function that the user's code called, or NULL */
    const char *call;           /* that, or "set_var", or libc's function */
    bool is_in_std;             /* Rust's std made the call to libc */
};

struct origin origin_of(const struct access *write);

/* The one of CALLS, all in one file, that made the write from PLACE there; or NULL. */
const struct rust_call *origin_call_at(const struct origin *origin, const rust_call_list *calls,
                                       const struct source_line *place);

/* Whether CALL makes such writes. */
bool origin_fits(const struct origin *origin, const struct rust_call *call);

/* The same for an origin without a line, by what kind of code it lies in. */
bool origin_may_be(const struct origin *origin, const struct rust_call *call);

/* Whether CALL names the very variable, or lies in the very example. */
bool origin_is_shown_by(const struct origin *origin, const struct rust_call *call);

bool image_is_build_script(const struct image *image);

#endif
