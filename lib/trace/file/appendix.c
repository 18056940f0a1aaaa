/* The appendices after the ring. Only tools touch them, under flock(); recorders never map them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/file/load.h"
#include "trace/file/private.h"
#include "trace/tails.h"

enum {
    APPENDICES_MAX_BYTES = 256 << 20
};

static size_t stored_size(size_t size)
{
    return sizeof(struct appendix_head) + record_padded(size);
}

static uint64_t checksum_of(const struct appendix_head *head)
{
    return trace_checksum(&head->size, stored_size(head->size) - sizeof head->checksum, 0);
}

static void parse_appendices(struct appendices *appendices, const char *bytes, size_t size)
{
    while (size > 0) {
        const struct appendix_head *head = (const void *)bytes;
        if (size < sizeof *head || head->size > size || stored_size(head->size) > size ||
            head->checksum != checksum_of(head)) {
            appendices->damaged = true;
            return;
        }
        VEC_PUSH(appendices->entries,
                 (struct appendix){head->run, head->kind, (const char *)(head + 1), head->size});
        bytes += stored_size(head->size);
        size -= stored_size(head->size);
    }
}

/* False if the file ends inside the ring. */
static bool load_appendices(struct trace *trace)
{
    struct appendices *appendices = &trace->appendices;
    size_t start = reader_appendices_start(trace);
    struct stat status;

    appendices->loaded = true;
    if (fstat(trace->fd, &status) != 0 || (uint64_t)status.st_size < start)
        return false;
    if ((uint64_t)status.st_size - start > APPENDICES_MAX_BYTES) {
        appendices->damaged = true;
        return true;
    }
    appendices->file_bytes = (size_t)status.st_size - start;
    char *bytes = arena_allocate(&trace->memory, appendices->file_bytes / 8 + 1, sizeof(uint64_t));
    parse_appendices(appendices, bytes,
                     reader_read_at(trace->fd, bytes, appendices->file_bytes, start));
    return true;
}

const char *trace_appendix(struct trace *trace, uint32_t run, enum appendix_kind kind, size_t *size,
                           bool *damaged)
{
    if (!trace->appendices.loaded) {
        reader_lock(trace->fd, LOCK_SH);
        load_appendices(trace);
        reader_lock(trace->fd, LOCK_UN);
    }

    *size = 0;
    *damaged = false;
    VEC_EACH (entry, trace->appendices.entries) {
        if (entry->run == run && entry->kind == (uint32_t)kind) {
            *size = entry->size;
            char *terminated = arena_allocate(&trace->memory, entry->size + 1, 1);
            return memcpy(terminated, entry->bytes, entry->size);
        }
    }
    *damaged = trace->appendices.damaged;
    return NULL;
}

/* ---- Storing ---- */

struct area {
    char *bytes;
    size_t size;
};

static void area_add(struct area *area, const struct appendix *entry)
{
    size_t size = stored_size(entry->size);

    area->bytes = must_resize(area->bytes, area->size + size, 1);
    struct appendix_head *head = memset(area->bytes + area->size, 0, size);
    *head = (struct appendix_head){.size = entry->size, .run = entry->run, .kind = entry->kind};
    if (entry->size > 0)
        memcpy(head + 1, entry->bytes, entry->size);
    head->checksum = checksum_of(head);
    area->size += size;
}

bool reader_write_at(int fd, const void *bytes, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

/* The growth is written first, so that a full disk leaves the old appendices as they were. */
static bool write_area(struct trace *trace, const struct area *area, struct error *error)
{
    size_t start = reader_appendices_start(trace);
    size_t old = trace->appendices.file_bytes;
    size_t shared = old < area->size ? old : area->size;
    struct rlimit limit;

    if (area->size > APPENDICES_MAX_BYTES)
        return error_set(error, "cannot hold more than %d MiB of symbols and verdicts",
                         APPENDICES_MAX_BYTES >> 20);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < start + area->size)
        return error_set(error, "would exceed the file size limit (ulimit -f)");

    bool grown =
        reader_write_at(trace->fd, area->bytes + shared, area->size - shared, start + shared);
    if (!grown)
        error_set(error, "cannot be extended: %s", strerror(errno));
    if (ftruncate(trace->fd, (off_t)(start + (grown ? area->size : old))) != 0 ||
        (grown && !reader_write_at(trace->fd, area->bytes, shared, start)))
        return error_set(error, "cannot be written: %s", strerror(errno));
    return grown;
}

static bool store(struct trace *trace, const struct appendix *new, struct error *error)
{
    if (!reader_find_run(trace, new->run))
        return error_set(error, "has no run %u", new->run);
    if (!load_appendices(trace))
        return error_set(error, "is cut short, so nothing can be added to it");

    struct area area = {0};
    VEC_EACH (entry, trace->appendices.entries)
        if (reader_find_run(trace, entry->run) &&
            (entry->run != new->run || entry->kind != new->kind))
            area_add(&area, entry);
    area_add(&area, new);
    bool written = write_area(trace, &area, error);
    free(area.bytes);
    return written;
}

bool trace_store_appendix(const char *path, uint32_t run, enum appendix_kind kind,
                          const char *bytes, size_t size, struct error *error)
{
    struct trace *trace = reader_open(path, O_RDWR, error);
    bool stored = trace && store(trace, &(struct appendix){run, kind, bytes, size}, error);

    trace_close(trace);
    return stored;
}
