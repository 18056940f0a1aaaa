#include "accept/suppressions.h"

#include <string.h>
#include <strings.h>

#include "output/labels.h"

enum target {
    BY_VARIABLE = 1 << 0,
    BY_TEST = 1 << 1,
    BY_FUNCTION = 1 << 2,
    BY_FILE = 1 << 3,
    BY_MODULE = 1 << 4,
    TOP_FRAME_ONLY = 1 << 5,
};

static const struct entry_type {
    const char *keyword;
    unsigned targets;
} entry_types[] = {
    {"variable", BY_VARIABLE},
    {"test", BY_TEST},
    {"function", BY_FUNCTION},
    {"file", BY_FILE},
    {"race", BY_VARIABLE | BY_TEST | BY_FUNCTION | BY_FILE | BY_MODULE},
    {"race_top", BY_FUNCTION | BY_FILE | BY_MODULE | TOP_FRAME_ONLY},
};

struct entry {
    const struct entry_type *type;
    const char *pattern;
    const char *path;
    size_t line;
};

struct suppressions {
    VEC(struct entry) entries;
    struct arena arena;
};

struct suppressions *suppressions_new(void)
{
    return must_allocate(1, sizeof(struct suppressions));
}

void suppressions_free(struct suppressions *suppressions)
{
    if (!suppressions)
        return;
    VEC_FREE(suppressions->entries);
    arena_free(&suppressions->arena);
    free(suppressions);
}

/* Text pasted from a web page brings no-break spaces. */
static char *trim(char *text)
{
    static const char no_break[] = "\xc2\xa0", spaces[] = " \t\v\f";
    for (text += strspn(text, spaces); starts_with(text, no_break); text += strspn(text, spaces))
        text += 2;
    for (size_t length = strlen(text); length; text[length] = '\0') {
        if (strchr(spaces, text[length - 1]))
            length--;
        else if (length >= 2 && starts_with(text + length - 2, no_break))
            length -= 2;
        else
            break;
    }
    return text;
}

static bool parse_entry(char *line, struct entry *entry, struct error *error)
{
    char *colon = strchr(line, ':');
    if (!colon || colon[1] == ':')
        return error_set(error, "expected TYPE:PATTERN, such as variable:^HOME$, not '%.80s'",
                         line);
    *colon = '\0';
    const char *keyword = trim(line);
    for (size_t i = 0; i < COUNT_OF(entry_types); i++)
        if (strcasecmp(keyword, entry_types[i].keyword) == 0)
            entry->type = &entry_types[i];
    if (!entry->type)
        return error_set(
            error, "unknown type '%.80s'; use variable, test, function, file, race or race_top",
            keyword);
    entry->pattern = trim(colon + 1);
    if (!*entry->pattern)
        return error_set(error, "no pattern after '%s:'; write * to match everything", keyword);
    if (*entry->pattern == '#' || strstr(entry->pattern, " #") || strstr(entry->pattern, "\t#"))
        return error_set(error, "a comment needs a line of its own");
    return true;
}

bool suppressions_parse(struct suppressions *suppressions, const char *path, const char *text,
                        struct error *error)
{
    char *rest = arena_text(&suppressions->arena, text);
    path = arena_text(&suppressions->arena, path);
    for (size_t number = 1; rest; number++) {
        char *line = trim(strsep(&rest, "\n"));
        if (!*line || *line == '#')
            continue;
        struct entry entry = {.path = path, .line = number};
        struct error cause;
        if (!parse_entry(line, &entry, &cause))
            return error_set(error, "%s:%zu: %s", path, number, cause.message);
        VEC_PUSH(suppressions->entries, entry);
    }
    return true;
}

bool suppression_pattern_matches(const char *pattern, const char *text)
{
    if (!text)
        return false;
    bool at_start = *pattern == '^';
    pattern += at_start;
    size_t length = strlen(pattern);
    bool at_end = length && pattern[length - 1] == '$';
    const char *end = pattern + length - at_end;
    const char *text_end = text + strlen(text);

    /* Taking each piece's earliest place leaves the most room for the rest. */
    for (;; at_start = false) {
        const char *star = memchr(pattern, '*', (size_t)(end - pattern));
        size_t size = (size_t)((star ? star : end) - pattern);
        size_t left = (size_t)(text_end - text);
        if (size > left)
            return false;
        if (!star && at_end)
            return (!at_start || size == left) && memcmp(text_end - size, pattern, size) == 0;
        const char *found = size ? memmem(text, at_start ? size : left, pattern, size) : text;
        if (!found || !star)
            return found != NULL;
        text = found + size;
        pattern = star + 1;
    }
}

/* Reports show paths and names from part-way in, so `^` may also tie to just after a SEPARATOR. */
static bool matches_tail(const char *pattern, const char *text, const char *separator)
{
    while (text && !suppression_pattern_matches(pattern, text)) {
        text = *pattern == '^' ? strstr(text, separator) : NULL;
        text = text ? text + strlen(separator) : NULL;
    }
    return text != NULL;
}

static bool matches_frame(const struct entry *entry, const struct frame *frame)
{
    unsigned targets = entry->type->targets;
    return (targets & BY_FUNCTION && matches_tail(entry->pattern, frame->function, "::")) ||
           (targets & BY_FILE && matches_tail(entry->pattern, frame->file, "/")) ||
           (targets & BY_MODULE && matches_tail(entry->pattern, frame->module, "/"));
}

static bool matches_name(const struct entry *entry, enum target target, const char *name)
{
    return entry->type->targets & target && suppression_pattern_matches(entry->pattern, name);
}

static bool matches_access(const struct entry *entry, const struct report_access *access)
{
    if (matches_name(entry, BY_VARIABLE, access->variable) ||
        matches_name(entry, BY_TEST, access->party) || matches_name(entry, BY_TEST, access->test))
        return true;
    bool top_only = entry->type->targets & TOP_FRAME_ONLY;
    for (size_t i = 0; i < access->depth; i++) {
        if ((!top_only || access->stack[i].is_user) && matches_frame(entry, &access->stack[i]))
            return true;
        if (top_only && access->stack[i].is_user)
            break;
    }
    return false;
}

/* What becomes of a finding under some entries. */
struct effect {
    size_t parties_left;
    bool writer_left;
    bool matched;
};

static bool matches_party(const struct entry *entries, size_t count, const struct finding *finding,
                          size_t first, size_t end)
{
    for (size_t e = 0; e < count; e++)
        for (size_t i = first; i < end; i++)
            if (matches_access(&entries[e], &finding->accesses[i]))
                return true;
    return false;
}

static struct effect effect_of(const struct entry *entries, size_t count,
                               const struct finding *finding)
{
    struct effect effect = {0};
    for (size_t e = 0; e < count; e++)
        if ((finding->kind != RACE_MEMORY &&
             matches_name(&entries[e], BY_VARIABLE, finding->variable)) ||
            (finding->child_read && matches_access(&entries[e], finding->child_read)))
            return (struct effect){.matched = true};

    struct map listed = {0};
    bool last_writes = false;
    for (size_t first = 0, end; first < finding->access_count; first = end) {
        end = labels_party_end(finding, first);
        const char *party = finding->accesses[first].party;
        *map_place(&listed, party, strlen(party)) = &listed;
        last_writes = false;
        for (size_t i = first; i < end; i++)
            last_writes |= finding->accesses[i].writes;
        bool matched = matches_party(entries, count, finding, first, end);
        effect.matched |= matched;
        effect.parties_left += !matched;
        effect.writer_left |= !matched && last_writes;
    }

    /* Parties past the model's limit are known by name only. Writers are listed before readers,
     * so these can be writers only if the last listed one is. */
    for (size_t i = 0; i < finding->parties.count; i++) {
        const char *party = finding->parties.items[i];
        if (map_get(&listed, party, strlen(party)))
            continue;
        bool matched = false;
        for (size_t e = 0; e < count; e++)
            matched |= matches_name(&entries[e], BY_TEST, party);
        effect.matched |= matched;
        effect.parties_left += !matched;
        effect.writer_left |= !matched && last_writes;
    }
    map_free(&listed);
    return effect;
}

bool suppressions_accept(const struct suppressions *suppressions, const struct finding *finding)
{
    if (!suppressions->entries.count)
        return false;
    struct effect effect =
        effect_of(suppressions->entries.items, suppressions->entries.count, finding);
    return effect.matched && (effect.parties_left < 2 || !effect.writer_left);
}

static const struct finding *first_match(const struct entry *entry, const struct finding *findings,
                                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (effect_of(entry, 1, &findings[i]).matched)
            return &findings[i];
    return NULL;
}

void suppressions_review(const struct suppressions *suppressions, struct report *report)
{
    VEC_EACH (entry, suppressions->entries) {
        if (first_match(entry, report->accepted.items, report->accepted.count))
            continue;
        const struct finding *partly =
            first_match(entry, report->findings.items, report->findings.count);
        if (!partly)
            partly = first_match(entry, report->suspects.items, report->suspects.count);
        const char *quoted = arena_format(&report->arena, "%s:%s (%s:%zu)", entry->type->keyword,
                                          entry->pattern, entry->path, entry->line);
        const char *note =
            partly
                ? arena_format(&report->arena,
                               "suppression %s matches part of %s, whose other parties still race",
                               quoted, partly->id)
                : arena_format(&report->arena, "unused suppression %s", quoted);
        VEC_PUSH(report->notes, note);
    }
}
