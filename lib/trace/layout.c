#include "trace/layout.h"

#include "trace/records.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define SEAL_TAG_MASK UINT64_C(0xffffe000)
#define SEAL_CHECKSUM_MASK UINT64_C(0xffffffff00000000)

typedef uint64_t __attribute__((may_alias)) any_word;

static uint64_t mix(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * GOLDEN_RATIO;
    return sum ^ sum >> 29;
}

uint64_t trace_checksum(const void *bytes, size_t size, uint64_t seed)
{
    const any_word *words = bytes;
    uint64_t sum = mix(seed, GOLDEN_RATIO + size);

    for (size_t i = 0; i < size / 8; i++)
        sum = mix(sum, words[i]);
    return mix(sum, 0);
}

/* The top bit is set so that small numbers and zeroed memory never look like seals. */
static uint64_t seal_tag(uint64_t tenure)
{
    return (tenure * GOLDEN_RATIO >> 32 | UINT64_C(1) << 31) & SEAL_TAG_MASK;
}

bool seal_has_tag(uint64_t seal, uint64_t tenure)
{
    return (seal & SEAL_TAG_MASK) == seal_tag(tenure);
}

uint64_t seal_make(const void *record, size_t size, bool open, uint64_t tenure)
{
    size_t fixed = open ? size - sizeof(struct access_result) : size;
    uint64_t checksum = trace_checksum(record, fixed, tenure);

    return (checksum & SEAL_CHECKSUM_MASK) | seal_tag(tenure) | (open ? SEAL_OPEN : 0) | size / 8;
}

/* Leaving the version out lets one store raise it while others read the label. */
static uint64_t label_checksum(const struct trace_label *label)
{
    struct trace_label first = *label;

    first.version = TRACE_FIRST_VERSION;
    return trace_checksum(&first, offsetof(struct trace_label, checksum), 0);
}

bool label_make(struct trace_label *label, size_t size)
{
    if (size < ring_bytes(TRACE_MIN_CHUNKS) || size > TRACE_MAX_BYTES)
        return false;
    uint32_t count = (uint32_t)(size / CHUNK_BYTES);
    while (ring_bytes(count) > size)
        count--;

    for (size_t i = 0; i < sizeof label->magic; i++)
        label->magic[i] = TRACE_MAGIC[i];
    label->version = TRACE_VERSION;
    label->chunk_count = count;
    label->checksum = label_checksum(label);
    return true;
}

enum label_verdict label_check(const struct trace_label *label)
{
    for (size_t i = 0; i < sizeof label->magic; i++)
        if (label->magic[i] != TRACE_MAGIC[i])
            return LABEL_FOREIGN;
    if (label->version < TRACE_FIRST_VERSION || label->version > TRACE_VERSION)
        return LABEL_OTHER_VERSION;
    if (label->checksum != label_checksum(label) || label->chunk_count < TRACE_MIN_CHUNKS ||
        label->chunk_count > TRACE_MAX_BYTES / CHUNK_BYTES)
        return LABEL_DAMAGED;
    return LABEL_GOOD;
}
