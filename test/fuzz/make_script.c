/* Usage: make_script TRACE > SEED. Turns a recorded trace into an input of fuzz_trace. */
#include <stdio.h>

#include "script.h"
#include "trace/file/load.h"
#include "trace/layout.h"

static void put_step(enum step_kind kind, unsigned detail, const void *bytes, size_t size)
{
    struct step step = {(uint8_t)kind, (uint8_t)detail, (uint16_t)size};

    if (size > UINT16_MAX)
        return;
    fwrite(&step, sizeof step, 1, stdout);
    fwrite(bytes, 1, size, stdout);
}

static void put_run(struct trace *trace, const struct run_summary *run)
{
    struct error error;
    const struct run_records *records = trace_read_run(trace, run->number, &error);

    put_step(STEP_NEW_RUN, run->marks, "", 0);
    for (size_t i = 0; records && i < records->count; i++) {
        /* The reader's copy has each record behind its seal. */
        const uint64_t *seal = (const uint64_t *)records->items[i] - 1;
        put_step(STEP_RECORD, 0, records->items[i], seal_size(*seal));
    }
    for (unsigned kind = APPENDIX_VERDICTS; kind <= APPENDIX_SYMBOLS; kind++) {
        size_t size;
        bool damaged;
        const char *bytes = trace_appendix(trace, run->number, kind, &size, &damaged);
        if (bytes)
            put_step(STEP_APPENDIX, kind, bytes, size);
    }
}

int main(int argc, char **argv)
{
    struct error error = {"usage: make_script TRACE"};
    struct trace *trace = argc == 2 ? trace_open(argv[1], &error) : NULL;
    size_t count;

    if (!trace) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const struct run_summary *runs = trace_runs(trace, &count);
    for (size_t i = 0; i < count; i++)
        put_run(trace, &runs[i]);
    trace_close(trace);
    return 0;
}
