/* The file is copied, never mapped, so that nobody can change or cut it under the checks. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/file/load.h"
#include "trace/file/private.h"

/* Bounds the work on a chunk that is full of false seals. */
enum {
    MAX_BAD_CHECKSUMS_PER_CHUNK = 32
};

size_t reader_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;

    while (done < size) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

/* ---- Opening ---- */

static bool read_label(struct trace *trace, struct error *error)
{
    struct trace_label *label = &trace->header.label;
    struct stat status;

    if (fstat(trace->fd, &status) != 0)
        return error_set(error, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return error_set(error, "is a folder, not a trace");
    if (!S_ISREG(status.st_mode))
        return error_set(error, "is not a regular file; copy the trace to one first");
    if (status.st_size == 0)
        return error_set(error, "is empty, not a trace");

    size_t got = reader_read_at(trace->fd, label, sizeof *label, 0);
    if (got >= 2 && memcmp(label->magic, "\x1f\x8b", 2) == 0)
        return error_set(error, "is compressed, not a trace; unpack it with gunzip first");
    size_t magic_size = got < sizeof label->magic ? got : sizeof label->magic;
    if (memcmp(label->magic, TRACE_MAGIC, magic_size) != 0)
        return error_set(error, "is not an envrace trace");
    if (got < sizeof *label)
        return error_set(error, "is cut short inside its header");

    enum label_verdict verdict = label_check(label);
    if (verdict == LABEL_OTHER_VERSION && label->version > TRACE_VERSION)
        return error_set(error,
                         "has a newer trace format (version %u; this envrace reads up to %d); "
                         "upgrade envrace",
                         label->version, TRACE_VERSION);
    if (verdict != LABEL_GOOD)
        return error_set(error, "has a damaged header");
    trace->chunk_count = label->chunk_count;
    trace->chunks = must_allocate(trace->chunk_count, sizeof *trace->chunks);
    return true;
}

bool reader_read_tables(struct trace *trace, struct error *error)
{
    size_t table_size = trace->chunk_count * sizeof *trace->chunks;

    /* Chunks first: a run takes its slot before any chunk, so none can seem to be ahead of it. */
    if (reader_read_at(trace->fd, trace->chunks, table_size, sizeof trace->header) != table_size ||
        reader_read_at(trace->fd, &trace->header, sizeof trace->header, 0) != sizeof trace->header)
        return error_set(error, "is cut short inside its header");

    if (!shrunk_size_is_possible(trace->chunk_count, trace->header.shrunk_to))
        return error_set(error, "has a damaged header");
    for (uint32_t index = 0; index < trace->chunk_count; index++) {
        uint64_t state = trace->chunks[index].state;
        if (chunk_slot(state) >= TRACE_RUN_SLOTS ||
            chunk_run(state) > run_number(trace->header.runs[chunk_slot(state)].state))
            return error_set(error, "has a damaged header: its tables disagree");
    }
    return true;
}

static int compare_runs(const void *left, const void *right)
{
    const struct run_summary *a = left;
    const struct run_summary *b = right;
    return COMPARE(a->number, b->number);
}

static bool list_runs(struct trace *trace, struct error *error)
{
    for (unsigned slot = 0; slot < TRACE_RUN_SLOTS; slot++) {
        const struct trace_run *run = &trace->header.runs[slot];
        uint32_t number = run_number(run->state);
        if (number == 0)
            continue;
        if (reader_find_run(trace, number) != run)
            return error_set(error, "has a damaged header: run %u is listed twice", number);
        if (run->version > TRACE_VERSION)
            return error_set(error, "has a damaged header: run %u has an unknown version", number);
        trace->runs[trace->run_count++] = (struct run_summary){
            .number = number,
            .version = run->version ? run->version : TRACE_FIRST_VERSION,
            .marks = run_marks(run->state),
            .ending = run->ending,
            .clock_origin = run->clock_origin,
            .lost = run->lost,
            .cycled = run->cycled,
            .partly_replaced = (run->state & RUN_PARTLY_REPLACED) != 0,
        };
    }
    qsort(trace->runs, trace->run_count, sizeof *trace->runs, compare_runs);
    return true;
}

void reader_lock(int fd, int operation)
{
    while (flock(fd, operation) != 0 && errno == EINTR)
        continue;
}

static bool has_lost_name(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 &&
           (opened.st_dev != named.st_dev || opened.st_ino != named.st_ino);
}

static int open_file(const char *path, int flags)
{
    for (;;) {
        /* O_NONBLOCK, or a FIFO would hang the open. */
        int fd = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
        if (fd < 0 || (flags & O_ACCMODE) == O_RDONLY)
            return fd;
        reader_lock(fd, LOCK_EX);
        if (!has_lost_name(fd, path))
            return fd;
        close(fd);
    }
}

struct trace *reader_open(const char *path, int flags, struct error *error)
{
    int fd = open_file(path, flags);
    if (fd < 0) {
        bool is_link = errno == ELOOP && flags & O_NOFOLLOW;
        error_set(error, "%s",
                  is_link ? "is a symbolic link, which is not followed" : strerror(errno));
        return NULL;
    }

    struct trace *trace = must_allocate(1, sizeof *trace);
    trace->fd = fd;
    if (read_label(trace, error) && reader_read_tables(trace, error) && list_runs(trace, error))
        return trace;
    trace_close(trace);
    return NULL;
}

struct trace *trace_open(const char *path, struct error *error)
{
    return reader_open(path, O_RDONLY, error);
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    close(trace->fd);
    free(trace->chunks);
    VEC_FREE(trace->appendices.entries);
    arena_free(&trace->memory);
    free(trace);
}

const struct run_summary *trace_runs(const struct trace *trace, size_t *count)
{
    *count = trace->run_count;
    return trace->runs;
}

const struct trace_run *reader_find_run(const struct trace *trace, uint32_t number)
{
    for (unsigned slot = 0; number != 0 && slot < TRACE_RUN_SLOTS; slot++)
        if (run_number(trace->header.runs[slot].state) == number)
            return &trace->header.runs[slot];
    return NULL;
}

/* ---- Records ---- */

struct harvest {
    VEC(const struct record_head *) items;
    struct run_records *records;
    bool may_have_copies;
};

/* A private copy of a chunk's used part. */
struct chunk_copy {
    const uint64_t *words;
    size_t size;
    uint64_t state;
    unsigned bad_checksums;
};

/* The size of the record whose seal is at byte AT, or 0 if there is none. */
static size_t sealed_size(struct chunk_copy *copy, size_t at)
{
    const uint64_t *seal = copy->words + at / 8;
    uint64_t tenure = chunk_tenure(copy->state);
    size_t size = seal_size(*seal);

    if (!seal_has_tag(*seal, tenure) || size < sizeof(struct record_head) ||
        size > RECORD_MAX_BYTES || size > copy->size - at - SEAL_BYTES ||
        copy->bad_checksums == MAX_BAD_CHECKSUMS_PER_CHUNK)
        return 0;
    if (seal_make(seal + 1, size, (*seal & SEAL_OPEN) != 0, tenure) == *seal)
        return size;
    copy->bad_checksums++;
    return 0;
}

static void harvest_chunk(struct harvest *harvest, struct chunk_copy *copy, bool cut)
{
    unsigned gaps = 0;
    bool in_gap = false;

    for (size_t at = 0; at < copy->size; at += SEAL_BYTES) {
        size_t size = sealed_size(copy, at);
        gaps += size == 0 && !in_gap;
        in_gap = size == 0;
        if (in_gap)
            continue;
        const struct record_head *head = (const void *)(copy->words + at / 8 + 1);
        if (record_is_sound(head, size))
            VEC_PUSH(harvest->items, head);
        else
            harvest->records->damaged++;
        at += size;
    }

    gaps -= cut && in_gap;
    unsigned writers = chunk_writers(copy->state);
    harvest->records->unfinished += gaps < writers ? gaps : writers;
    harvest->records->damaged += gaps > writers ? gaps - writers : 0;
}

static uint64_t state_now(const struct trace *trace, uint32_t index)
{
    uint64_t state = 0;

    reader_read_at(trace->fd, &state, sizeof state,
                   sizeof trace->header + index * sizeof *trace->chunks);
    return state;
}

static void read_chunk(struct trace *trace, uint32_t index, struct harvest *harvest)
{
    uint64_t state = trace->chunks[index].state;
    size_t used = chunk_used(state);

    if (used > CHUNK_BYTES) {
        harvest->records->damaged++;
        used = CHUNK_BYTES;
    }
    /* Read one word past the used part: a record's seal there shows that the count is damaged. */
    uint64_t *words = arena_allocate(&trace->memory, used / 8 + 1, sizeof *words);
    size_t got = reader_read_at(trace->fd, words, used < CHUNK_BYTES ? used + 8 : used,
                                chunk_offset(trace->chunk_count, index));

    uint64_t later = state_now(trace, index);
    if (chunk_tenure(later) != chunk_tenure(state)) {
        /* A writer took the chunk for new records while it was being read. */
        harvest->records->cut |= chunk_class(state) == RING_KEPT && used > 0;
        return;
    }
    if (later == state && seal_has_tag(words[used / 8], chunk_tenure(state)) &&
        seal_size(words[used / 8]) >= sizeof(struct record_head))
        harvest->records->damaged++;

    struct chunk_copy copy = {words, got < used ? got - got % 8 : used, state, 0};
    harvest->records->cut |= got < used;
    harvest_chunk(harvest, &copy, got < used);
}

static int compare_records(const void *left, const void *right)
{
    const struct record_head *a = *(const struct record_head *const *)left;
    const struct record_head *b = *(const struct record_head *const *)right;
    return a->image != b->image ? COMPARE(a->image, b->image) : COMPARE(a->seq, b->seq);
}

static void sort_records(struct trace *trace, struct harvest *harvest)
{
    struct run_records *records = harvest->records;

    VEC_SORT(harvest->items, compare_records);
    records->items =
        arena_allocate(&trace->memory, harvest->items.count + 1, sizeof(struct record_head *));
    VEC_EACH (item, harvest->items) {
        /* A long run copies the records of a crash, so that they outlast their history. */
        if (item == harvest->items.items || compare_records(item - 1, item) != 0)
            records->items[records->count++] = *item;
        else if (!harvest->may_have_copies || memcmp(item[-1], *item, sizeof **item) != 0)
            records->damaged++;
    }
}

const struct run_records *trace_read_run(struct trace *trace, uint32_t run, struct error *error)
{
    const struct trace_run *slot = reader_find_run(trace, run);
    if (!slot) {
        if (run == 0 || run > trace->header.last_run)
            error_set(error, "has no run %u", run);
        else
            error_set(error, "has no run %u any more: it gave way to later runs", run);
        return NULL;
    }

    struct harvest harvest = {.records =
                                  arena_allocate(&trace->memory, 1, sizeof *harvest.records)};
    harvest.may_have_copies = slot->rescued_era != 0;
    uint32_t kept_chunks = 0;
    for (uint32_t index = 0; index < trace->chunk_count; index++) {
        uint64_t state = trace->chunks[index].state;
        if (chunk_run(state) == run)
            read_chunk(trace, index, &harvest);
        /* The run's count was read after the table, so it may include chunks taken since. */
        else if (slot->kept_chunks > kept_chunks)
            state = state_now(trace, index);
        kept_chunks += chunk_run(state) == run && chunk_class(state) == RING_KEPT;
    }
    if (kept_chunks < slot->kept_chunks && !(slot->state & RUN_PARTLY_REPLACED))
        harvest.records->damaged += slot->kept_chunks - kept_chunks;

    sort_records(trace, &harvest);
    VEC_FREE(harvest.items);
    return harvest.records;
}
