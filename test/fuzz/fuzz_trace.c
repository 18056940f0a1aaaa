/* The reader, the stored symbols and verdicts, the analysis and every output format. */
#include <stdio.h>

#include "fuzz.h"
#include "output/output.h"
#include "report/reporter.h"
#include "script.h"
#include "trace/file/load.h"
#include "trace/layout.h"
#include "trace/tails.h"

enum {
    MOST_APPENDICES = 8,
    APPENDIX_WEIGHT = 20 /* against a record, for being mutated */
};

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

struct cursor {
    const uint8_t *next;
    const uint8_t *end;
    struct step step;
    const uint8_t *bytes;
};

static bool next_step(struct cursor *cursor)
{
    if ((size_t)(cursor->end - cursor->next) < sizeof cursor->step)
        return false;
    memcpy(&cursor->step, cursor->next, sizeof cursor->step);
    cursor->step.kind %= STEP_KIND_COUNT;
    cursor->bytes = cursor->next + sizeof cursor->step;
    if (cursor->step.size > cursor->end - cursor->bytes)
        cursor->step.size = (uint16_t)(cursor->end - cursor->bytes);
    cursor->next = cursor->bytes + cursor->step.size;
    return true;
}

/* ---- Building the trace ---- */

static bool never_alive(uint32_t pid)
{
    (void)pid;
    return false;
}

static void write_record(struct ring *ring, const struct cursor *cursor)
{
    size_t size = record_padded(cursor->step.size);
    struct ring_slot slot;

    if (!ring_reserve(ring, cursor->step.detail & 1 ? RING_CYCLING : RING_KEPT, size, &slot))
        return;
    memcpy(memset(slot.data, 0, size), cursor->bytes, cursor->step.size);
    if (!(cursor->step.detail & 2))
        ring_commit(&slot);
}

static void build(const struct fuzz_file *race, struct cursor cursor)
{
    size_t size = ring_bytes(TRACE_MIN_CHUNKS);
    unsigned appendices = 0;
    struct error error;
    struct ring ring;

    fuzz_require(ftruncate(race->fd, (off_t)size) == 0);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, race->fd, 0);
    fuzz_require(memory != MAP_FAILED && ring_format(memory, size) &&
                 ring_start_run(&ring, memory, 1, never_alive));
    while (next_step(&cursor)) {
        if (cursor.step.kind == STEP_RECORD) {
            write_record(&ring, &cursor);
        } else if (cursor.step.kind == STEP_NEW_RUN) {
            fuzz_require(ring_start_run(&ring, memory, 1, never_alive));
            ring_mark_run(&ring, cursor.step.detail & RUN_HAD_THREADS);
            ring_mark_run(&ring, cursor.step.detail & RUN_RAN_TESTS);
        } else if (cursor.step.kind == STEP_APPENDIX && appendices++ < MOST_APPENDICES) {
            fuzz_require(trace_store_appendix(race->path, ring.run_number, cursor.step.detail,
                                              (const char *)cursor.bytes, cursor.step.size,
                                              &error));
        }
    }
    munmap(memory, size);
}

static void damage(const struct fuzz_file *race, struct cursor cursor)
{
    while (next_step(&cursor)) {
        if (cursor.step.size < 2)
            continue;
        off_t offset = (off_t)cursor.step.detail * TRACE_PAGE_BYTES +
                       (cursor.bytes[0] | cursor.bytes[1] << 8) % TRACE_PAGE_BYTES;
        if (cursor.step.kind == STEP_OVERWRITE)
            fuzz_require(pwrite(race->fd, cursor.bytes + 2, cursor.step.size - 2U, offset) >= 0);
        else if (cursor.step.kind == STEP_CUT)
            fuzz_require(ftruncate(race->fd, offset) == 0);
    }
}

/* ---- Reporting on it ---- */

/* Writing costs more than the analysis, so each input gets one format, picked by CHOICE. */
static void write_report(const struct report *report, uint64_t choice)
{
    static output_writer *const writers[] = {text_write,   json_write,  sarif_write,
                                             github_write, junit_write, html_write};
    struct output_options options = {
        .verbose = choice & 1, .variables = choice & 2, .source_root = "/"};
    char *text = NULL;
    size_t size = 0;

    FILE *out = open_memstream(&text, &size);
    writers[choice / 4 % COUNT_OF(writers)](out, report, &options);
    fclose(out);
    fuzz_require(!memchr(text, '\033', size)); /* no name may reach a terminal as a command */
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_file race = fuzz_file_new(data, 0);
    struct cursor cursor = {.next = data, .end = data + size};
    struct error error = {0};

    build(&race, cursor);
    damage(&race, cursor);

    struct analysis *analysis =
        analysis_new(&(struct analysis_options){.build_tools = true, .variables = true});
    if (analysis_add_trace(analysis, race.path, &error)) {
        write_report(analysis_report(analysis), trace_checksum(data, size - size % 8, 0));
    } else {
        fuzz_require(error.message[0] != '\0');
    }
    analysis_free(analysis);
    fuzz_file_free(&race);
    return 0;
}

/* ---- Mutating ---- */

/* Blind mutation shifts every later step, so most mutations stay within one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct cursor cursor = {.next = data, .end = data + size};
    struct cursor chosen = {0};

    for (int total = 0; next_step(&cursor);) {
        int weight = cursor.step.kind == STEP_APPENDIX ? APPENDIX_WEIGHT : 1;
        total += weight;
        if (rand_r(&seed) % total < weight)
            chosen = cursor;
    }
    int way = rand_r(&seed) % 16;
    if (way == 0 || chosen.step.size < 4)
        return LLVMFuzzerMutate(data, size, max_size);

    uint8_t *bytes = data + (chosen.bytes - data);
    if (way == 1) { /* drop the step */
        memmove(bytes - sizeof chosen.step, chosen.next, (size_t)(chosen.end - chosen.next));
        return size - sizeof chosen.step - chosen.step.size;
    }
    if (way < 4 || chosen.step.kind == STEP_APPENDIX) {
        LLVMFuzzerMutate(bytes, chosen.step.size, chosen.step.size);
        return size;
    }
    /* Records refer to each other by small numbers, most of them near their start. */
    size_t span = way < 10 && chosen.step.size > 64 ? 64 : chosen.step.size;
    uint8_t *field = bytes + (size_t)rand_r(&seed) % (span / 4) * 4;
    uint32_t value;
    memcpy(&value, field, sizeof value);
    uint32_t choices[] = {value + 1,
                          value - 1,
                          0,
                          UINT32_MAX,
                          (uint32_t)rand_r(&seed) % 32,
                          value ^ 1U << rand_r(&seed) % 32};
    memcpy(field, &choices[(size_t)rand_r(&seed) % COUNT_OF(choices)], sizeof value);
    return size;
}
