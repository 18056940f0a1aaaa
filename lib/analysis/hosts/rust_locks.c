#include "analysis/hosts/rust_locks.h"

#include "trace/lock_words.h"

enum {
    MOST_STATES = 16,
    SMALLEST_MUTEX = 8,   /* a futex word and the poison flag; also the largest atomic */
    SMALLEST_RWLOCK = 12, /* two futex words and the poison flag */
    SMALLEST_QUEUE_RWLOCK = 16,
    QUEUE_READER = 16,
    ONCE_INCOMPLETE = 3,
    ONE_PERMIT = 2,
    PARKING_WRITER = 8,
    PARKING_READER = 16,
    MOST_LOCKS = 256,
};

static const char *const lock_names[] = {"lock", "mutex", "mtx", "guard", "serial", "sync", "sem"};
static const char *const counter_words[] = {"count", "num",    "active", "running", "busy",
                                            "depth", "flight", "flag",   "ready",   "done"};

/* All that the samples say about one word. */
struct lock_word {
    uint32_t initial;
    uint32_t rest; /* its state when nothing is going on */
    uint32_t states[MOST_STATES];
    unsigned state_count;
    bool slept_on;
};

struct sampled_static {
    const struct record_sampled *record;
    struct lock_word lock_words[SAMPLED_MAX_WORDS];
};

struct survey {
    const struct image *image;
    struct map by_index;
    VEC(struct sampled_static *) sampled_statics;
    bool at_rest; /* the last sample was taken with no lock held */
};

struct sample sample_of(const struct record_head *head)
{
    const struct record_access *access = (const void *)head;
    const struct record_thread_start *start = (const void *)head;
    const struct record_end *end = (const void *)head;
    if (head->type == RECORD_ACCESS)
        return (struct sample){access_lock_words(access), access->lock_word_count};
    if (head->type == RECORD_THREAD_START)
        return (struct sample){start_lock_words(start), start->lock_word_count};
    if (head->type == RECORD_THREAD_END || head->type == RECORD_EXIT)
        return (struct sample){end_lock_words(end), end->lock_word_count};
    return (struct sample){0};
}

/* The first of SAMPLE's lock words from LOCK_WORD on. */
static const struct word_state *find_from(struct sample sample, uint32_t lock_word)
{
    size_t low = 0, high = sample.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sample.lock_words[middle].lock_word < lock_word)
            low = middle + 1;
        else
            high = middle;
    }
    return low < sample.count ? &sample.lock_words[low] : NULL;
}

static uint32_t state_in(struct sample sample, uint32_t lock_word, uint32_t initial)
{
    const struct word_state *found = find_from(sample, lock_word);
    return found && found->lock_word == lock_word ? found->state : initial;
}

uint32_t static_lock_state(const struct static_lock *lock, struct sample sample)
{
    return state_in(sample, lock->lock_word,
                    lock->sampled->initial[lock->lock_word % SAMPLED_MAX_WORDS]);
}

static bool byte_is_held(uint32_t state, unsigned lane)
{
    if (lane == 0 && state < PARKING_WRITER)
        return state != 0;
    return !(state & ~UINT32_C(0x03030303)) && state >> 8 * lane & 1;
}

enum hold_mode static_lock_mode(const struct static_lock *lock, struct sample sample)
{
    /* No lock is held from the start, whatever the bytes of a lazy one look like until then. */
    const struct word_state *first =
        find_from(sample, lock->lock_word - lock->lock_word % SAMPLED_MAX_WORDS);
    uint32_t state = static_lock_state(lock, sample), count = state & LOCK_WORD_COUNT_MASK;
    if (!first || first->lock_word / SAMPLED_MAX_WORDS != lock->lock_word / SAMPLED_MAX_WORDS)
        return HOLD_FREE;
    /* A queue lock with waiters holds a pointer to them. */
    if (state == LOCK_WORD_OPAQUE)
        return lock->shape == SHAPE_QUEUE_RWLOCK ? HOLD_UNKNOWN : HOLD_FREE;
    switch (lock->shape) {
    case SHAPE_QUEUE_RWLOCK:
        return state >= QUEUE_READER ? HOLD_SHARED : state ? HOLD_EXCLUSIVE : HOLD_FREE;
    case SHAPE_STD_RWLOCK:
        return count == LOCK_WORD_WRITE_LOCKED ? HOLD_EXCLUSIVE : count ? HOLD_SHARED : HOLD_FREE;
    case SHAPE_PARKING_RWLOCK:
        /* A writer sets its bit first, then waits for the readers to leave. */
        return state >= PARKING_READER  ? HOLD_SHARED
               : state & PARKING_WRITER ? HOLD_EXCLUSIVE
                                        : HOLD_FREE;
    case SHAPE_PERMIT:
        return state == 0 ? HOLD_EXCLUSIVE : HOLD_FREE;
    case SHAPE_PERMITS:
        /* A waiting writer takes the permits that the readers have left. */
        return state == 0 ? HOLD_UNKNOWN : state < LOCK_WORD_ALL_PERMITS ? HOLD_SHARED : HOLD_FREE;
    default:
        return byte_is_held(state, lock->lane) ? lock->byte_mode : HOLD_FREE;
    }
}

static struct lock_word *find_lock_word(const struct survey *survey, uint32_t lock_word)
{
    uint32_t index = lock_word / SAMPLED_MAX_WORDS;
    struct sampled_static *sampled = map_get(&survey->by_index, &index, sizeof index);
    return sampled ? &sampled->lock_words[lock_word % SAMPLED_MAX_WORDS] : NULL;
}

static void note_state(struct lock_word *lock_word, uint32_t state)
{
    for (unsigned i = 0; i < lock_word->state_count; i++) {
        if (lock_word->states[i] == state)
            return;
    }
    if (lock_word->state_count < MOST_STATES && state != LOCK_WORD_OPAQUE)
        lock_word->states[lock_word->state_count++] = state;
}

static void collect_statics(struct survey *survey)
{
    for (size_t i = 0; i < survey->image->record_count; i++) {
        const struct record_sampled *record = (const void *)survey->image->records[i];
        if (record->head.type != RECORD_SAMPLED)
            continue;
        struct sampled_static *sampled =
            arena_allocate(&survey->image->model->arena, 1, sizeof *sampled);
        sampled->record = record;
        for (unsigned word = 0; word < SAMPLED_MAX_WORDS; word++)
            sampled->lock_words[word].initial = record->initial[word];
        *map_place(&survey->by_index, &record->index, sizeof record->index) = sampled;
        VEC_PUSH(survey->sampled_statics, sampled);
    }
}

static void collect_states(struct survey *survey)
{
    const struct image *image = survey->image;
    struct sample last = {0};
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_head *head = image->records[i];
        struct sample sample = sample_of(head);
        struct lock_word *lock_word;
        for (size_t c = 0; c < sample.count; c++) {
            if ((lock_word = find_lock_word(survey, sample.lock_words[c].lock_word)))
                note_state(lock_word, sample.lock_words[c].state);
        }
        if (head->type == RECORD_FUTEX &&
            (lock_word = find_lock_word(
                 survey, ((const struct record_futex *)(const void *)head)->lock_word)))
            lock_word->slept_on = true;
        bool is_end = head->type == RECORD_THREAD_END || head->type == RECORD_EXIT;
        if (is_end && !(head->flags & THREAD_UNSAMPLED))
            last = sample;
    }
    survey->at_rest = image->exit;
    VEC_EACH (thread, image->threads)
        survey->at_rest &= (*thread)->id == 1 || (*thread)->end || !(*thread)->uses_environment;
    VEC_EACH (sampled, survey->sampled_statics) {
        for (uint32_t word = 0; word < SAMPLED_MAX_WORDS; word++) {
            struct lock_word *lock_word = &(*sampled)->lock_words[word];
            lock_word->rest = state_in(last, (*sampled)->record->index * SAMPLED_MAX_WORDS + word,
                                       lock_word->initial);
        }
    }
}

static bool has_word(const char *name, const char *const *words, size_t count)
{
    const char *last = strrchr(name, ':');
    for (size_t i = 0; i < count; i++) {
        /* lazy_static hides the user's name in the middle of its own. */
        if (strcasestr(last && !strstr(name, "LAZY") ? last : name, words[i]))
            return true;
    }
    return false;
}

static bool sounds_like_a_lock(const char *name)
{
    return has_word(name, lock_names, COUNT_OF(lock_names));
}

static bool is_once(const struct lock_word *lock_word)
{
    return lock_word->initial == ONCE_INCOMPLETE && lock_word->rest == 0;
}

/* The bytes from WORD to the end of the static, or to the Once of a lazy one. */
static uint64_t room_after(const struct sampled_static *sampled, unsigned word)
{
    for (unsigned next = word + 1; next < sampled->record->words; next++) {
        if (is_once(&sampled->lock_words[next]))
            return 4 * (uint64_t)(next - word);
    }
    uint64_t used = sampled->record->offset + 4 * (uint64_t)word;
    return sampled->record->head.flags & SAMPLED_POINTEE ? UINT64_MAX
                                                         : sampled->record->size - used;
}

static const char *type_of(const struct survey *survey, const struct record_sampled *sampled)
{
    const struct module *module = image_module(survey->image, sampled->address, UINT32_MAX);
    return module && *sampled_name(sampled)
               ? symbols_data_type(module->file, sampled->address - module->record->bias)
               : NULL;
}

/* lazy_static's is "<app::ENV_LOCK as core::ops::deref::Deref>::deref::__stability::LAZY". */
const char *statics_name(const struct image *image, const struct record_sampled *sampled,
                         unsigned word)
{
    struct model *model = image->model;
    if (!*sampled_name(sampled))
        return arena_format(&model->arena, "a static at offset %#llx of the data",
                            (unsigned long long)sampled->offset + 4ULL * word);
    const char *name = symbols_demangle(model->symbols, sampled_name(sampled));
    const char *wrapped = name[0] == '<' && strstr(name, "::LAZY") ? strstr(name, " as ") : NULL;
    return wrapped ? arena_format(&model->arena, "%.*s", (int)(wrapped - name - 1), name + 1)
                   : name;
}

static void add_lock(struct statics *statics, const struct survey *survey,
                     const struct sampled_static *sampled, unsigned word, enum lock_shape shape,
                     unsigned lane)
{
    const struct record_sampled *record = sampled->record;
    struct static_lock lock = {.name = statics_name(survey->image, record, word),
                               .sampled = record,
                               .lock_word = record->index * SAMPLED_MAX_WORDS + word,
                               .lane = lane,
                               .has_futex = sampled->lock_words[word].slept_on,
                               .shape = shape,
                               .is_std = record->head.flags & SAMPLED_STD_LOCK};
    const char *type = lock.is_std ? NULL : type_of(survey, record);
    bool says_rwlock = type && strstr(type, "RwLock");
    bool says_mutex = (type && strstr(type, "Mutex")) || starts_with(lock.name, "temp_env::");
    bool says_atomic = type && strstr(type, "Atomic");
    bool too_small = *sampled_name(record) && room_after(sampled, word) < SMALLEST_RWLOCK;
    lock.byte_mode = says_rwlock && !says_mutex                          ? HOLD_SHARED
                     : (says_mutex && !says_rwlock) || too_small || lane ? HOLD_EXCLUSIVE
                                                                         : HOLD_UNKNOWN;
    lock.is_proven = says_mutex || says_rwlock || sampled->lock_words[word].slept_on ||
                     shape == SHAPE_STD_RWLOCK;
    lock.is_likely = lock.is_proven || (sounds_like_a_lock(lock.name) && !says_atomic) ||
                     (*sampled_name(record) && record->size >= SMALLEST_MUTEX && !lane &&
                      !says_atomic && !has_word(lock.name, counter_words, COUNT_OF(counter_words)));
    if (statics->locks.count < MOST_LOCKS)
        VEC_PUSH(statics->locks, lock);
}

static bool is_queue_lock(const struct survey *survey, const struct sampled_static *sampled,
                          unsigned word)
{
    const struct lock_word *lock_word = &sampled->lock_words[word];
    for (unsigned i = 0; i < lock_word->state_count; i++) {
        uint32_t state = lock_word->states[i];
        if (state && (state % QUEUE_READER != 1 || state > LOCK_WORD_MOST_READERS))
            return false;
    }
    return survey->image->record->libc == LIBC_APPLE && lock_word->state_count &&
           lock_word->rest == 0 && word % 2 == 0 &&
           room_after(sampled, word) >= SMALLEST_QUEUE_RWLOCK;
}

static void examine_lock_word(struct statics *statics, const struct survey *survey,
                              const struct sampled_static *sampled, unsigned word)
{
    const struct lock_word *lock_word = &sampled->lock_words[word];
    bool write_locked = false, parking = false, one = false, zero = lock_word->initial == 0;
    unsigned lanes = 0;
    for (unsigned i = 0; i < lock_word->state_count; i++) {
        uint32_t state = lock_word->states[i];
        write_locked |= (state & LOCK_WORD_COUNT_MASK) == LOCK_WORD_WRITE_LOCKED;
        parking |= state >= PARKING_WRITER && state <= LOCK_WORD_MOST_READERS;
        one |= state == 1;
        zero |= state == 0;
        for (unsigned lane = 0; lane < 4; lane++)
            lanes |= byte_is_held(state, lane) ? 1U << lane : 0;
    }
    /* A process that died may have died holding it. */
    bool may_rest_held =
        !survey->at_rest && sounds_like_a_lock(statics_name(survey->image, sampled->record, word));
    if (is_once(lock_word))
        return;
    if (write_locked && (lock_word->rest == 0 || !survey->at_rest)) {
        add_lock(statics, survey, sampled, word, SHAPE_STD_RWLOCK, 0);
    } else if (lock_word->rest == LOCK_WORD_ALL_PERMITS) {
        add_lock(statics, survey, sampled, word, SHAPE_PERMITS, 0);
    } else if (zero && !one &&
               (lock_word->rest == ONE_PERMIT || lock_word->initial == ONE_PERMIT)) {
        add_lock(statics, survey, sampled, word, SHAPE_PERMIT, 0);
    } else if ((one || parking) && is_queue_lock(survey, sampled, word)) {
        add_lock(statics, survey, sampled, word, SHAPE_QUEUE_RWLOCK, 0);
    } else if (parking && !one && lock_word->rest == 0) {
        add_lock(statics, survey, sampled, word, SHAPE_PARKING_RWLOCK, 0);
    } else if (lock_word->rest != LOCK_WORD_OPAQUE) {
        for (unsigned lane = 0; lane < 4; lane++) {
            if (lanes >> lane & 1 && (!(lock_word->rest >> 8 * lane & 0xff) || may_rest_held))
                add_lock(statics, survey, sampled, word, SHAPE_BYTE, lane);
        }
    }
}

void statics_find_locks(struct statics *statics, const struct image *image)
{
    struct survey survey = {.image = image};
    collect_statics(&survey);
    if (survey.sampled_statics.count)
        collect_states(&survey);
    uint64_t std_lock = 0;
    VEC_EACH (sampled, survey.sampled_statics) {
        if ((*sampled)->record->head.flags & SAMPLED_STD_LOCK) {
            std_lock = (*sampled)->record->address;
            add_lock(statics, &survey, *sampled, 0, SHAPE_STD_RWLOCK, 0);
        }
    }
    VEC_EACH (sampled, survey.sampled_statics) {
        const struct record_sampled *record = (*sampled)->record;
        /* serial_test's locks lie too deep in the heap to sample; stack frames show them. */
        bool is_serial_test = strstr(sampled_name(record), "11serial_test");
        statics->has_serial_test |= is_serial_test;
        for (unsigned word = 0; word < record->words && !is_serial_test; word++) {
            uint64_t address = record->address + record->offset + 4 * (uint64_t)word;
            if (record->head.flags & SAMPLED_POINTEE || address - std_lock >= SMALLEST_RWLOCK)
                examine_lock_word(statics, &survey, *sampled, word);
        }
    }
    VEC_FREE(survey.sampled_statics);
    map_free(&survey.by_index);
}
