#include "runtime/hosts/mimic.h"

#include <string.h>

#include "trace/hash.h"

enum {
    LONGEST_TITLE = 80,
    MOST_TRIALS = 1 << 24,
    MAIN_STACK_WORDS = 8192,  /* inwards of the harness's frame there is only its printing */
    WORKER_STACK_WORDS = 1024 /* outwards of the trial there is only std and the harness */
};

struct known_trial {
    struct rust_string original; /* the harness's own copy, which it frees */
    const char *name;
    uint64_t hash;          /* of the original */
    _Atomic bool is_unseen; /* it is to run, and has made no call so far */
};

static struct known_trial *trials;
static size_t trial_count, announced;
static uint32_t *numbers; /* from 1, hashed by original.bytes */
static size_t number_slots;
static unsigned words_to_length;
static bool has_workers;

static bool begins_with(const char *line, size_t size, const char *start)
{
    return size >= strlen(start) && memcmp(line, start, strlen(start)) == 0;
}

size_t mimic_count_in_title(const char *line, size_t size)
{
    static const char plain[] = "running ",
                      json[] = "{ \"type\": \"suite\", \"event\": \"started\", \"test_count\": ";
    size_t at = begins_with(line, size, plain)  ? sizeof plain - 1
                : begins_with(line, size, json) ? sizeof json - 1
                                                : size;
    size_t count = 0;
    for (; at < size && line[at] >= '0' && line[at] <= '9' && count < MOST_TRIALS; at++)
        count = count * 10 + (size_t)(line[at] - '0');
    return size < LONGEST_TITLE && count < MOST_TRIALS ? count : 0;
}

/* The words of the thread's own stack from its caller's frame outwards; none on another stack. */
__attribute__((noinline)) static size_t stack_in_use(const struct thread *self,
                                                     const uintptr_t **innermost)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    *innermost = (const uintptr_t *)here;
    return here > self->bounds.low && here < self->bounds.high
               ? (self->bounds.high - here) / sizeof here
               : 0;
}

bool mimic_find_list(const struct thread *self, size_t count, struct trial_list *list)
{
    const uintptr_t *stack;
    __builtin_unwind_init(); /* the pointer may be in a register alone */
    size_t words = stack_in_use(self, &stack);
    return trial_list_find(list, count, stack,
                           stack + (words < MAIN_STACK_WORDS ? words : MAIN_STACK_WORDS));
}

static uint32_t *number_slot(uintptr_t bytes)
{
    size_t slot = hash_mix(0, bytes) & (number_slots - 1);
    while (numbers[slot] && trials[numbers[slot] - 1].original.bytes != bytes)
        slot = (slot + 1) & (number_slots - 1);
    return &numbers[slot];
}

bool mimic_take_list(const struct trial_list *list)
{
    for (number_slots = 64; number_slots < 8 * list->count;)
        number_slots *= 2;
    trial_count = announced = 0;
    has_workers = false;
    trials = platform_map(list->count * sizeof *trials);
    numbers = platform_map(number_slots * sizeof *numbers);
    char *names = platform_map(list->count * RECORD_MAX_NAME); /* touched only as far as used */
    if (!trials || !numbers || !names)
        return false;
    for (size_t i = 0; i < list->count; i++) {
        struct text name = text_over(names, RECORD_MAX_NAME);
        trial_list_describe(list, i, &name);
        struct rust_string original = trial_list_name(list, i);
        trials[i] = (struct known_trial){original, names, rust_string_hash(original),
                                         trial_list_runs_by_default(list, i)};
        names += name.length + 1;
        if (original.length)
            *number_slot(original.bytes) = (uint32_t)i + 1;
    }
    words_to_length = STRING_LENGTH_WORD - list->pointer_word;
    trial_count = list->count;
    return true;
}

bool mimic_starts_worker(const struct thread *self)
{
    bool is_worker = self->id == 1 && trial_count && !announced;
    if (is_worker)
        has_workers = true;
    return is_worker;
}

/* A finished trial's name is freed, and another string may take its place. */
static bool holds_own_name(const struct known_trial *trial, size_t length)
{
    return trial->original.length == length && trial->hash == rust_string_hash(trial->original);
}

/* Trials are taken in their order, so any name but the latest on a stack is a stale copy. */
const char *mimic_new_trial(struct thread *self)
{
    const uintptr_t *stack;
    size_t words = stack_in_use(self, &stack);
    uint32_t latest = self->trial;
    for (size_t i = words > WORKER_STACK_WORDS ? words - WORKER_STACK_WORDS : 0;
         i + words_to_length < words; i++) {
        uintptr_t length = stack[i + words_to_length];
        uint32_t number = length && length < RECORD_MAX_BYTES ? *number_slot(stack[i]) : 0;
        if (number > latest && holds_own_name(&trials[number - 1], length))
            latest = number;
    }
    if (latest == self->trial)
        return NULL;
    self->trial = latest;
    POKE(trials[latest - 1].is_unseen, false);
    return trials[latest - 1].name;
}

/* Both the kind and the name are padded with spaces. */
static bool announces(const char *line, size_t size, const char *name)
{
    static const char start[] = "test ", end[] = "... ";
    if (!begins_with(line, size, start))
        return false;
    size_t at = sizeof start - 1;
    for (; at < size && (line[at] == ' ' || (*name && line[at] == *name)); at++)
        name += line[at] == *name;
    return !*name && size - at == sizeof end - 1 && begins_with(line + at, size - at, end);
}

static bool is_summary(const char *line, size_t size)
{
    return begins_with(line, size, "test result: ") ||
           begins_with(line, size, "{ \"type\": \"suite\"");
}

void mimic_each_unseen_trial(const char *line, size_t size, struct thread *self,
                             void (*visit)(struct thread *, const char *name))
{
    for (size_t i = 0; has_workers && i < trial_count && is_summary(line, size); i++) {
        if (atomic_exchange(&trials[i].is_unseen, false))
            visit(self, trials[i].name);
    }
}

const char *mimic_announced_trial(const char *line, size_t size)
{
    if (has_workers || !trial_count)
        return NULL;
    if (announced == trial_count)
        return is_summary(line, size) ? "" : NULL;
    return announces(line, size, trials[announced].name) ||
                   begins_with(line, size, "{ \"type\": \"test\", \"event\": \"started\"")
               ? trials[announced++].name
               : NULL;
}
