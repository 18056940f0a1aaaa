#include "rerun/mask/mask.h"

#include <ctype.h>
#include <string.h>

#include "base/sets.h"
#include "rerun/mask/spelling.h"

enum {
    SHORTEST_BARE_VALUE = 4, /* a shorter one is told from ordinary text only by its quotes */
    SHORTEST_CODE = 6,       /* of a value's words with both letters and digits */
    RUN_BYTES = 8,           /* this much of a value is masked wherever it stands */
    GAP_MARGIN = 64,         /* more than any spelling of less than a run */
    LONGEST_LINE = 400,
    LONGEST_MESSAGE = 4000
};

/* What is known of one byte of the text. */
struct mark {
    const struct secret *secret;
    size_t whole_length; /* 0 if only a part of the value stands here */
    bool is_public;
    bool is_dropped;
};

/* Where in a decoding a run of bytes stands, whatever its case. */
struct run {
    const struct decoding *decoding;
    size_t at;
    struct run *next;
};

struct masking {
    const char *text;
    size_t size;
    struct mark *marks;
    struct decoding decodings[MOST_DECODINGS];
    size_t decoding_count;
    struct map runs;
    struct arena arena;
};

typedef VEC(char) byte_list;

static void add_bytes(byte_list *list, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        VEC_PUSH(*list, bytes[i]);
}

static void add_and_free(byte_list *list, char *text)
{
    add_bytes(list, text, strlen(text));
    free(text);
}

static uint64_t run_key(const char *bytes)
{
    uint64_t key = 0;
    for (size_t i = 0; i < RUN_BYTES; i++)
        key = key << 8 | (unsigned char)tolower((unsigned char)bytes[i]);
    return key;
}

static void mark_public(struct masking *masking, const char *text)
{
    size_t length = strlen(text);
    for (const char *found = masking->text;
         length >= SHORTEST_BARE_VALUE && (found = strstr(found, text)); found += length) {
        for (size_t i = 0; i < length; i++)
            masking->marks[found - masking->text + (ptrdiff_t)i].is_public = true;
    }
}

/* Rust compiles the file of a panic into the program, so no value has a part in it. */
static void mark_panic_files(struct masking *masking)
{
    static const char lead[] = "panicked at ";
    for (const char *file = masking->text; (file = strstr(file, lead));) {
        file += strlen(lead);
        size_t length = strcspn(file, " :'\n");
        bool is_file = starts_with(file + length - strlen(".rs"), ".rs:");
        for (size_t i = 0; is_file && i < length; i++)
            masking->marks[file - masking->text + (ptrdiff_t)i].is_public = true;
    }
}

/* A value that is a path shares its first folders with the paths of the sources. */
static bool touches_public(const struct masking *masking, const struct decoding *decoding,
                           size_t at)
{
    return masking->marks[decoding->starts[at]].is_public ||
           masking->marks[decoding->starts[at + RUN_BYTES - 1]].is_public;
}

static void index_runs(struct masking *masking, const struct decoding *decoding)
{
    for (size_t at = 0; at + RUN_BYTES <= decoding->size; at++) {
        uint64_t key = run_key(decoding->bytes + at);
        void **first = map_place(&masking->runs, &key, sizeof key);
        if (!touches_public(masking, decoding, at))
            *first = arena_copy(&masking->arena, &(struct run){decoding, at, *first}, 1,
                                sizeof(struct run));
    }
}

/* A whole value wins over a part, a longer over a shorter, and an earlier over a later. */
static void mark(struct masking *masking, const struct decoding *decoding, size_t at, size_t length,
                 const struct secret *secret, bool is_whole)
{
    size_t whole_length = is_whole ? length : 0;
    for (size_t i = decoding->starts[at]; i < decoding->ends[at + length - 1]; i++) {
        struct mark *byte = &masking->marks[i];
        if (!byte->secret || whole_length > byte->whole_length) {
            byte->secret = secret;
            byte->whole_length = whole_length;
        }
    }
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte);
}

/* Whether the bytes are a line number, or a folder or the name of a source file. */
static bool is_in_source_place(const char *text, const char *start, const char *end)
{
    static const char *const endings[] = {".rs:", ".c:", ".cc:", ".cpp:", ".h:", ".py:", ".py\""};
    while (start > text && (is_word_byte(start[-1]) || strchr("_-./:", start[-1])) &&
           end - start < LONGEST_LINE)
        start--;
    while (*end && (is_word_byte(*end) || strchr("_-./:\"", *end)) && end - start < LONGEST_LINE)
        end++;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (memmem(start, (size_t)(end - start), endings[i], strlen(endings[i])))
            return true;
    }
    return false;
}

/* Whether the LENGTH bytes at START look like a value, and not like a piece of ordinary text. */
static bool stands_alone(const char *text, const char *start, size_t length)
{
    char before = *(start > text ? start - 1 : "\n"), after = start[length];
    if (length >= RUN_BYTES)
        return true;
    if (length < SHORTEST_BARE_VALUE)
        return (before == after && strchr("\"'`", before)) ||
               (before == '=' && !is_word_byte(after));
    bool in_word = (is_word_byte(before) && is_word_byte(start[0])) ||
                   (is_word_byte(after) && is_word_byte(start[length - 1]));
    bool in_name = before == '_' || after == '_' || starts_with(start + length, "::") ||
                   (start > text + 1 && starts_with(start - 2, "::"));
    bool has_digit = strcspn(start, "0123456789") < length;
    bool has_other = strspn(start, "0123456789") < length;
    return ((has_digit && has_other) || (!in_word && !in_name)) &&
           !is_in_source_place(text, start, start + length);
}

/* Mark each place where all of the LENGTH bytes at PIECE stand. */
static void mark_piece(struct masking *masking, const struct secret *secret, const char *piece,
                       size_t length, bool is_whole)
{
    for (size_t i = 0; length && i < masking->decoding_count; i++) {
        const struct decoding *decoding = &masking->decodings[i];
        const char *end = decoding->bytes + decoding->size;
        for (const char *found = decoding->bytes;
             (found = memmem(found, (size_t)(end - found), piece, length));) {
            bool is_value = stands_alone(decoding->bytes, found, length);
            if (is_value)
                mark(masking, decoding, (size_t)(found - decoding->bytes), length, secret,
                     is_whole);
            found += is_value ? length : 1;
        }
    }
}

static void mark_runs(struct masking *masking, const struct secret *secret, const char *spelling)
{
    for (size_t at = 0, size = strlen(spelling); at + RUN_BYTES <= size; at++) {
        uint64_t key = run_key(spelling + at);
        const struct run *run = map_get(&masking->runs, &key, sizeof key);
        if (run)
            *map_place(&masking->runs, &key, sizeof key) = NULL;
        for (; run; run = run->next)
            mark(masking, run->decoding, run->at, RUN_BYTES, secret, false);
    }
}

static size_t trim(const char **start, size_t length)
{
    for (; length && isspace((unsigned char)**start); length--)
        ++*start;
    while (length && isspace((unsigned char)(*start)[length - 1]))
        length--;
    return length;
}

/* What is too short for a run, but may be printed alone: a key's last line, a URL's password. */
static void mark_short_pieces(struct masking *masking, const struct secret *secret)
{
    for (const char *rest = secret->value; *rest; rest += strspn(rest, "\n")) {
        const char *line = rest;
        rest += strcspn(rest, "\n");
        size_t length = trim(&line, (size_t)(rest - line));
        if (length >= SHORTEST_BARE_VALUE && length < RUN_BYTES)
            mark_piece(masking, secret, line, length, false);
    }
    for (const char *word = secret->value; *word;) {
        size_t length = 0, digits = 0;
        for (; is_word_byte(word[length]); length++)
            digits += isdigit((unsigned char)word[length]) != 0;
        if (length >= SHORTEST_CODE && length < RUN_BYTES && digits && digits < length)
            mark_piece(masking, secret, word, length, false);
        word += length ? length : 1;
    }
}

static void mark_secret(struct masking *masking, const struct secret *secret)
{
    const char *value = secret->value;
    size_t length = trim(&value, strlen(value));
    mark_piece(masking, secret, value, length, true);
    if (length && length < strlen(secret->value))
        mark_piece(masking, secret, secret->value, strlen(secret->value), true);
    mark_short_pieces(masking, secret);

    /* A value may have escapes of its own, as the password in a URL does. */
    struct arena arena = {0};
    struct decoding meanings[MOST_DECODINGS];
    for (size_t i = spelling_decode(&arena, secret->value, meanings); i-- > 0;)
        mark_runs(masking, secret, meanings[i].bytes);
    const char *encodings[MOST_ENCODINGS];
    for (size_t i = spelling_encode(&arena, secret->value, encodings); i-- > 0;)
        mark_runs(masking, secret, encodings[i]);
    arena_free(&arena);
}

/* The cut may have gone through a value, and left too little of it to be known. */
static void drop_edges_of_gaps(struct masking *masking)
{
    for (const char *gap = masking->text; (gap = strstr(gap, MASK_GAP)); gap++) {
        size_t start = (size_t)(gap - masking->text), end = start + strlen(MASK_GAP);
        for (size_t i = start > GAP_MARGIN ? start - GAP_MARGIN : 0;
             i < end + GAP_MARGIN && i < masking->size; i++)
            masking->marks[i] = (struct mark){.is_dropped = i < start || i >= end};
    }
}

static size_t end_of_mask(const struct masking *masking, size_t at, bool *is_whole)
{
    const struct secret *secret = masking->marks[at].secret;
    *is_whole = false;
    for (; at < masking->size && masking->marks[at].secret == secret; at++)
        *is_whole |= masking->marks[at].whole_length != 0;
    return at;
}

typedef VEC(const struct secret *) secret_list;

static secret_list secrets_in_order(const struct masking *masking)
{
    secret_list shown = {0};
    struct map seen = {0};
    for (size_t at = 0; at < masking->size; at++) {
        const struct secret *secret = masking->marks[at].secret;
        if (secret && set_add(&seen, secret)) {
            VEC_PUSH(shown, secret);
        }
    }
    map_free(&seen);
    return shown;
}

/* A variable's values are numbered as they appear, if more than one does. */
static char *mask_for(const struct secret *secret, bool is_whole, const secret_list *shown)
{
    size_t values = 0, number = 0;
    VEC_EACH (other, *shown) {
        values += strcmp((*other)->name, secret->name) == 0;
        number = *other == secret ? values : number;
    }
    if (values == 1)
        return must_format("<%s of %s>", is_whole ? "value" : "part", secret->name);
    return must_format("<%svalue %zu of %s>", is_whole ? "" : "part of ", number, secret->name);
}

static char *masked_text(const struct masking *masking)
{
    secret_list shown = secrets_in_order(masking);
    byte_list masked = {0};
    for (size_t at = 0; at < masking->size;) {
        const struct mark *byte = &masking->marks[at];
        if (byte->secret) {
            bool is_whole;
            at = end_of_mask(masking, at, &is_whole);
            add_and_free(&masked, mask_for(byte->secret, is_whole, &shown));
        } else {
            add_bytes(&masked, masking->text + at++, !byte->is_dropped);
        }
    }
    VEC_PUSH(masked, '\0');
    VEC_FREE(shown);
    return masked.items;
}

char *mask_text(const char *text, const struct secret *secrets, size_t count)
{
    /* A value that is a sentence, such as a commit's message, can share words with these. */
    static const char *const harness_words[] = {"panicked at",      "assertion",  "unwrap()",
                                                "stack backtrace:", "NotPresent", "PoisonError"};
    struct masking masking = {.text = text, .size = strlen(text)};
    masking.marks = arena_allocate(&masking.arena, masking.size + 1, sizeof *masking.marks);
    for (size_t i = 0; i < COUNT_OF(harness_words); i++)
        mark_public(&masking, harness_words[i]);
    mark_panic_files(&masking);
    for (size_t i = 0; i < count; i++) {
        if (!secrets[i].name)
            mark_public(&masking, secrets[i].value);
    }
    masking.decoding_count = spelling_decode(&masking.arena, text, masking.decodings);
    for (size_t i = 0; i < masking.decoding_count; i++)
        index_runs(&masking, &masking.decodings[i]);
    for (size_t i = 0; i < count; i++) {
        if (secrets[i].name)
            mark_secret(&masking, &secrets[i]);
    }
    drop_edges_of_gaps(&masking);

    char *masked = masked_text(&masking);
    map_free(&masking.runs);
    arena_free(&masking.arena);
    return masked;
}

/* Not inside a character, nor inside a mask. */
static size_t place_to_cut(const char *line)
{
    size_t at = LONGEST_LINE;
    while (at > LONGEST_LINE / 2 && ((unsigned char)line[at] & 0xc0) == 0x80)
        at--;
    for (size_t open = at - 1; open > LONGEST_LINE / 2 && line[open] != '>'; open--) {
        if (starts_with(line + open, "<value ") || starts_with(line + open, "<part of "))
            return open;
    }
    return at;
}

char *mask_cut(const char *masked)
{
    byte_list cut = {0};
    const char *line = masked;
    while (*line && cut.count < LONGEST_MESSAGE - LONGEST_LINE) {
        size_t length = strcspn(line, "\n");
        size_t kept = length > LONGEST_LINE ? place_to_cut(line) : length;
        add_bytes(&cut, line, kept);
        if (kept < length)
            add_and_free(&cut, must_format(" [... %zu bytes cut]", length - kept));
        add_bytes(&cut, line + length, line[length] != '\0');
        line += length + (line[length] != '\0');
    }
    if (*line)
        add_and_free(&cut, must_format("[... %zu bytes cut]", strlen(line)));
    VEC_PUSH(cut, '\0');
    return cut.items;
}
