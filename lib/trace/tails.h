/*
 * Where the tails of records.h lie. Nothing here checks bounds: the runtime sets a record's counts
 * itself, and the reader hands out only records whose tails fit.
 */
#ifndef ENVRACE_TRACE_TAILS_H
#define ENVRACE_TRACE_TAILS_H

#include <stddef.h>
#include <string.h>

#include "trace/records.h"

static inline size_t record_padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static inline const uint64_t *access_frames(const struct record_access *record)
{
    return (const uint64_t *)(record + 1);
}

static inline const struct held_lock *access_locks(const struct record_access *record)
{
    return (const struct held_lock *)(access_frames(record) + record->frame_count);
}

static inline const struct word_state *access_lock_words(const struct record_access *record)
{
    return (const struct word_state *)(access_locks(record) + record->lock_count);
}

static inline const char *access_name(const struct record_access *record)
{
    return (const char *)(access_lock_words(record) + record->lock_word_count);
}

static inline const char *access_extra(const struct record_access *record)
{
    return access_name(record) + record->name_size;
}

/* The whole record's bytes. Needs only the counts, so it serves before a slot is reserved. */
static inline size_t access_size(const struct record_access *record)
{
    return sizeof *record + record->frame_count * sizeof(uint64_t) +
           record->lock_count * sizeof(struct held_lock) +
           record->lock_word_count * sizeof(struct word_state) +
           record_padded((size_t)record->name_size + record->extra_size) +
           sizeof(struct access_result);
}

static inline const struct access_result *access_result(const struct record_access *record)
{
    const void *end = (const char *)record + access_size(record);
    return (const struct access_result *)end - 1;
}

static inline const uint64_t *start_frames(const struct record_thread_start *record)
{
    return (const uint64_t *)(record + 1);
}

static inline const struct word_state *start_lock_words(const struct record_thread_start *record)
{
    return (const struct word_state *)(start_frames(record) + record->frame_count);
}

static inline const struct word_state *end_lock_words(const struct record_end *record)
{
    return (const struct word_state *)(record + 1);
}

static inline const uint64_t *scheduler_frames(const struct record_scheduler *record)
{
    return (const uint64_t *)(record + 1);
}

static inline const char *image_executable(const struct record_image *record)
{
    return (const char *)(record + 1);
}

static inline const char *image_command(const struct record_image *record)
{
    const char *executable = image_executable(record);
    return executable + strlen(executable) + 1;
}

static inline const char *image_folder(const struct record_image *record)
{
    const char *command = image_command(record);
    return command + strlen(command) + 1;
}

static inline const char *test_binary_package(const struct record_test_binary *record)
{
    return (const char *)(record + 1);
}

static inline const char *failed_test_name(const struct record_failed_test *record)
{
    return (const char *)(record + 1);
}

static inline const char *module_path(const struct record_module *record)
{
    return (const char *)(record + 1);
}

static inline const char *script_function(const struct record_script_line *record)
{
    return (const char *)(record + 1);
}

static inline const char *script_file(const struct record_script_line *record)
{
    const char *function = script_function(record);
    return function + strlen(function) + 1;
}

static inline const char *sampled_name(const struct record_sampled *record)
{
    return (const char *)(record + 1);
}

static inline const char *lock_name_text(const struct record_lock_name *record)
{
    return (const char *)(record + 1);
}

static inline const char *unrecorded_name(const struct record_unrecorded *record)
{
    return (const char *)(record + 1);
}

static inline const char *name_text(const struct record_name *record)
{
    return (const char *)(record + 1);
}

#endif
