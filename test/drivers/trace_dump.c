/*
 * Usage: trace_dump TRACE. For the latest run, prints a line of counts and then each access as
 * "IMAGE THREAD FLAGS OLD_VALUE VALUE CALLS LIFETIMES OP NAME", so that tests can see what was
 * recorded without the analysis. With --names after TRACE, the names of tests and threads and the
 * lines of scripts come in the same form, as the ops "test", "thread" and "line".
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "trace/file/load.h"
#include "trace/tails.h"

static const char *const op_names[OP_END] = {
    [OP_GETENV] = "getenv", [OP_SECURE_GETENV] = "secure_getenv",
    [OP_SETENV] = "setenv", [OP_UNSETENV] = "unsetenv",
    [OP_PUTENV] = "putenv", [OP_CLEARENV] = "clearenv",
    [OP_SPAWN] = "spawn",   [OP_FORK] = "fork",
    [OP_EXEC] = "exec",     [OP_WALK] = "walk",
    [OP_CHDIR] = "chdir",   [OP_PATH] = "path",
    [OP_UMASK] = "umask",   [OP_CREATE] = "create",
    [OP_SWAP] = "swap",
};

static void print_access(const struct record_access *access)
{
    const struct access_result *result = access_result(access);

    printf("%" PRIu32 " %" PRIu32 " %u %" PRIu64 " %" PRIu64 " %" PRIu32 " ", access->head.image,
           access->head.thread, access->head.flags, access->old_value, (uint64_t)result->value,
           result->calls / 2);
    for (unsigned i = 0; i < access->lock_count; i++)
        printf("%u,", (unsigned)access_locks(access)[i].lifetime);
    printf(" %s %s\n", op_names[access->op], access_name(access));
}

static void print_name(const struct record_head *head)
{
    const struct record_script_line *line = (const void *)head;

    if (head->type != RECORD_PARTY && head->type != RECORD_THREAD_NAME &&
        head->type != RECORD_SCRIPT_LINE)
        return;
    printf("%" PRIu32 " %" PRIu32 " %u 0 0 0  ", head->image, head->thread, head->flags);
    if (head->type == RECORD_SCRIPT_LINE)
        printf("line %s %s:%" PRIu64 "\n", script_function(line), script_file(line), line->line);
    else
        printf("%s %s\n", head->type == RECORD_PARTY ? "test" : "thread",
               name_text((const void *)head));
}

static void print_run(const struct run_summary *run, const struct run_records *records, bool names)
{
    size_t counts[RECORD_TYPE_END] = {0};

    for (size_t i = 0; i < records->count; i++)
        counts[records->items[i]->type]++;
    printf("run=%" PRIu32 " version=%u images=%zu threads=%zu lost=%" PRIu64 " cycled=%" PRIu64
           " unfinished=%" PRIu64 " damaged=%" PRIu64 "\n",
           run->number, run->version, counts[RECORD_IMAGE], counts[RECORD_THREAD_START], run->lost,
           run->cycled, records->unfinished, records->damaged);

    for (size_t i = 0; i < records->count; i++) {
        const struct record_access *access = (const void *)records->items[i];
        if (access->head.type == RECORD_ACCESS)
            print_access(access);
        else if (names)
            print_name(&access->head);
    }
}

int main(int argc, char **argv)
{
    struct error error = {"usage: trace_dump TRACE [--names], of at least one run"};
    bool names = argc == 3 && strcmp(argv[2], "--names") == 0;
    struct trace *trace = argc == 2 + names ? trace_open(argv[1], &error) : NULL;
    size_t count = 0;
    const struct run_summary *runs = trace ? trace_runs(trace, &count) : NULL;
    const struct run_records *records =
        count ? trace_read_run(trace, runs[count - 1].number, &error) : NULL;

    if (records)
        print_run(&runs[count - 1], records, names);
    else
        fprintf(stderr, "%s\n", error.message);
    trace_close(trace);
    return records ? 0 : 2;
}
