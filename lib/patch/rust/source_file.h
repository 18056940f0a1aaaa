/* Source files as they were first read, and the edits planned for them. Nothing here writes. */
#ifndef ENVRACE_PATCH_SOURCE_FILE_H
#define ENVRACE_PATCH_SOURCE_FILE_H

#include "patch/rust/rust_tokens.h"

struct edit {
    const char *at; /* points into the file's text */
    size_t removed;
    const char *added;
    size_t number; /* orders the edits at one place */
};

struct source_file {
    const char *path; /* absolute, with no link in it */
    const char *text;
    const struct token *tokens; /* the edge before the first */
    VEC(struct edit) edits;
};

struct sources {
    VEC(struct source_file *) files;
    struct arena arena;
};

/* The bytes at PATH, which the caller frees. NULL if it is unreadable, empty or holds a NUL. */
char *source_read(const char *path);

/* Each file is read once. NULL if PATH is missing or is not Rust. */
struct source_file *sources_open(struct sources *sources, const char *path);
void sources_drop_edits(struct sources *sources);
void sources_free(struct sources *sources);

/* Edits must not overlap; a repeated one counts once. ADDED must outlive the edit. */
void source_edit(struct source_file *file, const char *at, size_t removed, const char *added);

/* The text after the edits, whose line ends follow the file's. The caller frees it. */
char *source_edited(struct source_file *file);

/* The start of the line around AT, and of the one after it. */
const char *source_line_start(const struct source_file *file, const char *at);
const char *source_next_line(const char *at);

/* The blanks that start the line around AT. */
const char *source_indent(struct arena *arena, const struct source_file *file, const char *at);

size_t source_line_width(const struct source_file *file, const char *at);

/* Add a line of CODE after TOKEN's line, indented as BESIDE's; on the same line if more follows. */
void source_add_after(struct arena *arena, struct source_file *file, const struct token *token,
                      const struct token *beside, const char *code);

/* Put whole LINES before TOKEN and the comments above it, set off by an empty line. TOKEN may also
 * end a block or the file. */
void source_add_before(struct arena *arena, struct source_file *file, const struct token *token,
                       const char *lines);

void source_replace(struct source_file *file, const struct token *first, const struct token *last,
                    const char *code);

/* Take out FIRST to LAST, with their lines unless those hold more. */
void source_remove_lines(struct source_file *file, const struct token *first,
                         const struct token *last);

/* The same for a statement with the comments right above it. Returns both, to be put elsewhere. */
const char *source_cut_statement(struct arena *arena, struct source_file *file,
                                 const struct token *first);

#endif
