/* The fenced examples in a Rust file's doc comments, which rustdoc runs as tests. */
#ifndef ENVRACE_AUDIT_RUST_EXAMPLES_H
#define ENVRACE_AUDIT_RUST_EXAMPLES_H

#include "base/base.h"

struct example {
    unsigned fence_line;
    const char *code; /* from the next line on, with blanks in place of the comments' marks */
};

typedef VEC(struct example) example_list;

/* TEXT's lines end in "\n". */
void examples_find(struct arena *arena, const char *text, example_list *examples);

#endif
