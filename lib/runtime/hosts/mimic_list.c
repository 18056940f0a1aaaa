#include "runtime/hosts/mimic_list.h"

#include <string.h>

#include "runtime/platform/platform.h"
#include "trace/hash.h"

/* A Trial is a boxed closure and, before or after it, a name, a kind and two flags. */
enum {
    CLOSURE_WORDS = 2,
    STRING_WORDS = 3,
    FLAGS_WORD = 2 * STRING_WORDS, /* from the name; is_ignored comes first */
    TRIAL_WORDS = CLOSURE_WORDS + FLAGS_WORD + 1,
    HASHED_BYTES = 64,
    LONGEST_STRING = 1 << 20
};

struct trial {
    uintptr_t words[TRIAL_WORDS];
};

static unsigned closure_word(const struct trial_list *list)
{
    return list->name_word ? 0 : FLAGS_WORD + 1;
}

static struct trial *trial_at(const struct trial_list *list, size_t index)
{
    return (struct trial *)list->address + index;
}

static struct rust_string string_in(const struct trial_list *list, const uintptr_t *words)
{
    return (struct rust_string){words[list->pointer_word], words[STRING_LENGTH_WORD]};
}

static bool is_string(const struct trial_list *list, const uintptr_t *words)
{
    struct rust_string string = string_in(list, words);
    uintptr_t capacity = words[1 - list->pointer_word];
    char last;
    return string.bytes && string.length <= capacity && capacity < LONGEST_STRING &&
           (!string.length || platform_peek(&last, string.bytes + string.length - 1, 1));
}

static bool is_closure(const uintptr_t *words)
{
    struct rust_vtable vtable;
    struct record_module module;
    return words[0] && platform_peek(&vtable, words[1], sizeof vtable) &&
           __builtin_popcountl(vtable.alignment) == 1 && words[0] % vtable.alignment == 0 &&
           vtable.size % vtable.alignment == 0 &&
           platform_find_module((uintptr_t)vtable.call, &module);
}

static bool is_trial(const struct trial_list *list, const struct trial *trial)
{
    const uintptr_t *name = trial->words + list->name_word;
    const unsigned char *flags = (const unsigned char *)(name + FLAGS_WORD);
    return flags[0] <= 1 && flags[1] <= 1 && is_string(list, name) &&
           is_string(list, name + STRING_WORDS) && is_closure(trial->words + closure_word(list));
}

static bool has_trial_at(const struct trial_list *list, uintptr_t address)
{
    struct trial trial;
    return platform_peek(&trial, address, sizeof trial) && is_trial(list, &trial);
}

/* Filtering leaves stale trials behind the list's end, and stale pointers to them. */
static bool begins_list(const struct trial_list *list)
{
    for (size_t i = 1; i < list->count; i++) {
        if (!has_trial_at(list, (uintptr_t)trial_at(list, i)))
            return false;
    }
    return !has_trial_at(list, list->address - sizeof(struct trial));
}

bool trial_list_find(struct trial_list *list, size_t count, const uintptr_t *from,
                     const uintptr_t *to)
{
    bool is_found = false;
    for (const uintptr_t *word = from; word + 2 < to; word++) {
        struct trial first;
        /* A Vec or a slice has its length close by, unless that is in a register. */
        bool has_length = word[1] == count || word[2] == count;
        /* The stack holds copies of single trials, never the list. */
        if ((is_found && !has_length) || *word % sizeof *word ||
            (*word >= (uintptr_t)from && *word < (uintptr_t)to) ||
            !platform_peek(&first, *word, sizeof first))
            continue;
        for (unsigned layout = 0; layout < 4; layout++) {
            struct trial_list found = {*word, count, layout / 2 * CLOSURE_WORDS, layout % 2};
            if (!is_trial(&found, &first) || !begins_list(&found))
                continue;
            *list = found;
            is_found = true;
            if (has_length)
                return true;
            break;
        }
    }
    return is_found;
}

bool trial_list_runs_by_default(const struct trial_list *list, size_t index)
{
    const unsigned char *flags =
        (const unsigned char *)(trial_at(list, index)->words + list->name_word + FLAGS_WORD);
    return !flags[0] && !flags[1];
}

struct rust_string trial_list_name(const struct trial_list *list, size_t index)
{
    return string_in(list, trial_at(list, index)->words + list->name_word);
}

uint64_t rust_string_hash(struct rust_string string)
{
    char end[HASHED_BYTES + 1] = "";
    size_t length = string.length < HASHED_BYTES ? string.length : HASHED_BYTES;
    return platform_peek(end, string.bytes + string.length - length, length) ? hash_text(end) : 0;
}

static void add_string(struct text *text, struct rust_string string)
{
    char bytes[RECORD_MAX_NAME];
    size_t length = string.length < sizeof bytes ? string.length : sizeof bytes;
    if (platform_peek(bytes, string.bytes, length))
        text_add_bytes(text, bytes, length);
}

void trial_list_describe(const struct trial_list *list, size_t index, struct text *text)
{
    struct rust_string kind =
        string_in(list, trial_at(list, index)->words + list->name_word + STRING_WORDS);
    if (kind.length) {
        text_add(text, "[");
        add_string(text, kind);
        text_add(text, "] ");
    }
    add_string(text, trial_list_name(list, index));
}

struct rust_closure trial_list_exchange(const struct trial_list *list, size_t index,
                                        struct rust_closure body)
{
    uintptr_t *place = trial_at(list, index)->words + closure_word(list);
    struct rust_closure former;
    memcpy(&former, place, sizeof former);
    memcpy(place, &body, sizeof body);
    return former;
}

void trial_list_set_ignored(const struct trial_list *list, size_t index, bool ignored)
{
    memcpy(trial_at(list, index)->words + list->name_word + FLAGS_WORD, &ignored, sizeof ignored);
}
