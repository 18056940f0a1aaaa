/* The user's project: where it lies, and which lines of a recorded stack are its own. */
#ifndef ENVRACE_AUDIT_PROJECT_H
#define ENVRACE_AUDIT_PROJECT_H

#include "analysis/model/model.h"
#include "audit/sites.h"
#include "output/source_tree.h"
#include "report/reporter.h"

struct project {
    const char *root;
    const char *checkout;
    bool ran_rust;
    bool is_cargos; /* the root is a cargo workspace's */
    bool has_moved; /* the recorded paths are not those of its files */
    struct output_options options;
    struct labels labels;
    struct source_tree *tree;
    struct map paths;    /* by recorded path */
    struct arena *arena; /* for all that is returned */
};

/* REPORT is the survey of ANALYSIS. SOURCE_ROOT may be NULL. */
void project_open(struct project *project, struct arena *arena, const struct analysis *analysis,
                  const struct report *report, const char *source_root);
void project_close(struct project *project);

/* For the file that is at PATH now. */
struct source_line project_line_at(const struct project *project, const char *path, unsigned line,
                                   unsigned column);

/* FRAME may be NULL, or have no line. */
struct source_line project_line_of(struct project *project, const struct frame *frame);

/* Innermost first, without the frames of libc, and of what starts a Rust thread or test. */
struct stack {
    const struct frame *frames;
    size_t depth;
};

struct stack stack_of_access(const struct access *access);

/* Where THREAD was started; or its creator, and so on, if that shows no line of the user's. */
struct stack stack_of_start(const struct thread *thread);

static inline bool frame_is_users_line(const struct frame *frame)
{
    return frame->is_user && frame->file && frame->line;
}

/* The innermost such frame, or NULL. */
const struct frame *stack_users_line(struct stack stack);

/* The outermost function that has PART in its name, or NULL. */
const char *stack_find(struct stack stack, const char *part);

#endif
