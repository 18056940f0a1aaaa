/* What makes one record safe to use through the accessors of tails.h. */
#include <string.h>

#include "trace/file/private.h"
#include "trace/tails.h"

static const size_t fixed_sizes[RECORD_TYPE_END] = {
    [RECORD_IMAGE] = sizeof(struct record_image),
    [RECORD_TEST_BINARY] = sizeof(struct record_test_binary),
    [RECORD_HOST] = sizeof(struct record_host),
    [RECORD_MODULE] = sizeof(struct record_module),
    [RECORD_SAMPLED] = sizeof(struct record_sampled),
    [RECORD_THREAD_START] = sizeof(struct record_thread_start),
    [RECORD_THREAD_NAME] = sizeof(struct record_name),
    [RECORD_THREAD_END] = sizeof(struct record_end),
    [RECORD_JOIN] = sizeof(struct record_join),
    [RECORD_EDGE] = sizeof(struct record_edge),
    [RECORD_ACCESS] = sizeof(struct record_access),
    [RECORD_CHILD] = sizeof(struct record_child),
    [RECORD_LOCK_NAME] = sizeof(struct record_lock_name),
    [RECORD_FUTEX] = sizeof(struct record_futex),
    [RECORD_MUTEX_STATIC] = sizeof(struct record_mutex_static),
    [RECORD_PARTY] = sizeof(struct record_name),
    [RECORD_EXIT] = sizeof(struct record_end),
    [RECORD_SCHEDULER] = sizeof(struct record_scheduler),
    [RECORD_SCRIPT_LINE] = sizeof(struct record_script_line),
    [RECORD_UNRECORDED] = sizeof(struct record_unrecorded),
    [RECORD_DIRECT_EDIT] = sizeof(struct record_direct_edit),
    [RECORD_SIGNAL] = sizeof(struct record_signal),
    [RECORD_LONG_RUN] = sizeof(struct record_head),
    [RECORD_REPEAT] = sizeof(struct record_repeat),
    [RECORD_DANGLING] = sizeof(struct record_dangling),
    [RECORD_SAFE_LIBC] = sizeof(struct record_head),
    [RECORD_MEETING] = sizeof(struct record_meeting),
    [RECORD_FAILED_TEST] = sizeof(struct record_failed_test),
};

struct tail {
    const char *bytes;
    size_t size;
};

/* Steps over a string of at most LIMIT bytes with its NUL. */
static bool take_string(struct tail *tail, size_t limit)
{
    const char *end = memchr(tail->bytes, '\0', tail->size < limit ? tail->size : limit);

    if (!end)
        return false;
    tail->size -= (size_t)(end + 1 - tail->bytes);
    tail->bytes = end + 1;
    return true;
}

static bool frames_and_cells_fit(struct tail tail, size_t frames, size_t lock_words)
{
    return frames <= RECORD_MAX_FRAMES && lock_words <= RECORD_MAX_LOCK_WORDS &&
           frames * sizeof(uint64_t) + lock_words * sizeof(struct word_state) <= tail.size;
}

static bool image_is_sound(const struct record_image *image, struct tail tail)
{
    return image->libc <= LIBC_APPLE && image->cpu <= CPU_I386 &&
           take_string(&tail, RECORD_MAX_PATH) && take_string(&tail, RECORD_MAX_BYTES) &&
           take_string(&tail, RECORD_MAX_PATH);
}

static bool module_is_sound(const struct record_module *module, struct tail tail)
{
    return module->start <= module->end && module->build_id_size <= RECORD_BUILD_ID_BYTES &&
           take_string(&tail, RECORD_MAX_PATH);
}

static bool lock_words_is_sound(const struct record_sampled *sampled, struct tail tail)
{
    return sampled->words <= SAMPLED_MAX_WORDS && sampled->index < UINT32_MAX / SAMPLED_MAX_WORDS &&
           take_string(&tail, RECORD_MAX_NAME);
}

static bool access_is_sound(const struct record_access *access, size_t size)
{
    if (access->op == 0 || access->op >= OP_END || access->effect > EFFECT_CLEAR ||
        access->frame_count > RECORD_MAX_FRAMES || access->lock_count > RECORD_MAX_LOCKS ||
        access->lock_word_count > RECORD_MAX_LOCK_WORDS || access->name_size == 0 ||
        access->name_size > RECORD_MAX_PATH || access->extra_size > RECORD_MAX_BYTES ||
        access_size(access) != size)
        return false;

    for (unsigned i = 0; i < access->lock_count; i++) {
        uint32_t kind = access_locks(access)[i].kind;
        if (kind < LOCK_MUTEX || kind > LOCK_INTERPRETER)
            return false;
    }
    return access_name(access)[access->name_size - 1] == '\0' &&
           (access->extra_size == 0 || access_extra(access)[access->extra_size - 1] == '\0');
}

static bool scheduler_is_sound(const struct record_scheduler *stage, struct tail tail)
{
    if (!frames_and_cells_fit(tail, stage->frame_count, 0))
        return false;
    switch (stage->event) {
    case SCHEDULER_HOLD:
        return stage->detail <= HOLD_ELSEWHERE;
    case SCHEDULER_GO:
        return stage->detail <= GO_TIMEOUT;
    case SCHEDULER_BLOCKED:
    case SCHEDULER_WOKE:
        return stage->detail < WAIT_KIND_END;
    default:
        return stage->event >= SCHEDULER_JOINED && stage->event < SCHEDULER_EVENT_END;
    }
}

bool record_is_sound(const struct record_head *head, size_t size)
{
    if (head->type == 0 || head->type >= RECORD_TYPE_END || head->image == 0 || head->seq == 0 ||
        size < fixed_sizes[head->type])
        return false;

    const void *record = head;
    const struct record_thread_start *start = record;
    const struct record_end *end = record;
    const struct record_futex *futex = record;
    struct tail tail = {(const char *)head + fixed_sizes[head->type],
                        size - fixed_sizes[head->type]};

    switch (head->type) {
    case RECORD_IMAGE:
        return image_is_sound(record, tail);
    case RECORD_MODULE:
        return module_is_sound(record, tail);
    case RECORD_SAMPLED:
        return lock_words_is_sound(record, tail);
    case RECORD_THREAD_START:
        return frames_and_cells_fit(tail, start->frame_count, start->lock_word_count);
    case RECORD_THREAD_END:
    case RECORD_EXIT:
        return frames_and_cells_fit(tail, 0, end->lock_word_count);
    case RECORD_THREAD_NAME:
    case RECORD_PARTY:
    case RECORD_TEST_BINARY:
    case RECORD_FAILED_TEST:
    case RECORD_UNRECORDED:
        return take_string(&tail, RECORD_MAX_NAME);
    case RECORD_LOCK_NAME:
        return take_string(&tail, RECORD_MAX_PATH);
    case RECORD_SCRIPT_LINE:
        return take_string(&tail, RECORD_MAX_NAME) && take_string(&tail, RECORD_MAX_PATH);
    case RECORD_ACCESS:
        return access_is_sound(record, size);
    case RECORD_FUTEX:
        return futex->step >= FUTEX_STEP_SLEEP && futex->step <= FUTEX_STEP_WAKE;
    case RECORD_DANGLING:
        return ((const struct record_dangling *)record)->cause < DANGLING_CAUSES;
    case RECORD_SCHEDULER:
        return scheduler_is_sound(record, tail);
    default:
        return true;
    }
}
