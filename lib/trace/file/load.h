/* Reading a trace file, of which nothing is trusted. */
#ifndef ENVRACE_TRACE_FILE_LOAD_H
#define ENVRACE_TRACE_FILE_LOAD_H

#include "base/base.h"
#include "trace/file/runs.h"

/* What the tools add to a trace once it is recorded. */
enum appendix_kind {
    APPENDIX_VERDICTS = 1,
    APPENDIX_SYMBOLS
};

/* NULL, with the cause, for a file that is missing, empty, foreign, of a newer format or too
 * damaged to read. The message does not repeat the path. */
struct trace *trace_open(const char *path, struct error *error);
void trace_close(struct trace *trace);

/* The runs that the trace still holds, oldest first. */
const struct run_summary *trace_runs(const struct trace *trace, size_t *count);

/* A private copy of one run's records, which lives until trace_close(). */
const struct run_records *trace_read_run(struct trace *trace, uint32_t run, struct error *error);

/* The bytes stored for RUN, or NULL. They live until trace_close(). DAMAGED is set if there are
 * some that cannot be read. */
const char *trace_appendix(struct trace *trace, uint32_t run, enum appendix_kind kind, size_t *size,
                           bool *damaged);

/* Store BYTES for RUN in place of any earlier ones of KIND. Safe while the trace is being recorded
 * to, and against another tool that does the same. */
bool trace_store_appendix(const char *path, uint32_t run, enum appendix_kind kind,
                          const char *bytes, size_t size, struct error *error);

/* Start a run in the trace at PATH, which is created with SIZE bytes (0: the default) if missing,
 * on behalf of the calling process. Returns its number, or 0. */
uint32_t trace_begin_run(const char *path, size_t size, struct error *error);

/* Whether another run would find a free slot in TRACE, and nearly all of its space. */
bool trace_is_nearly_empty(const struct trace *trace);

bool trace_store_ending(const char *path, uint32_t run, struct run_ending ending,
                        struct error *error);

/* Mark RUN as over and, unless another is still going, shrink the file to its content. The next run
 * makes it whole again. A trace that cannot be shrunk stays as it is. */
void trace_finish_run(const char *path, uint32_t run);

#endif
