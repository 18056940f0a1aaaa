#include "report/texts.h"

enum {
    MOST_RESOURCES = 3
};

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

struct texts describe_texts(struct arena *arena, text_list *list)
{
    VEC_SORT(*list, compare_texts);
    size_t count = 0;
    VEC_EACH (text, *list) {
        if (!count || strcmp(list->items[count - 1], *text) != 0)
            list->items[count++] = *text;
    }
    struct texts texts = {arena_copy(arena, list->items, count, sizeof *list->items), count};
    VEC_FREE(*list);
    return texts;
}

struct texts texts_unite(struct arena *arena, struct texts one, struct texts other)
{
    text_list all = {0};
    for (size_t i = 0; i < one.count + other.count; i++)
        VEC_PUSH(all, i < one.count ? one.items[i] : other.items[i - one.count]);
    return describe_texts(arena, &all);
}

bool texts_have(const struct texts *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++) {
        if (strcmp(texts->items[i], text) == 0)
            return true;
    }
    return false;
}

bool texts_sorted_have(const struct texts *texts, const char *text)
{
    return texts->count && bsearch((const void *)&text, (const void *)texts->items, texts->count,
                                   sizeof text, compare_texts);
}

const char *texts_phrase(struct arena *arena, const struct texts *texts, size_t most)
{
    /* "and 1 more" is no shorter than the name. */
    size_t named = texts->count > most && texts->count - most > 1 ? most : texts->count;
    const char *phrase = "";
    for (size_t i = 0; i < named; i++) {
        const char *joint = i + 1 == texts->count ? " and " : ", ";
        phrase = arena_format(arena, "%s%s%s", phrase, i ? joint : "", texts->items[i]);
    }
    if (named == texts->count)
        return phrase;
    return arena_format(arena, "%s and %zu more", phrase, texts->count - named);
}

const char *texts_resource(const char *name)
{
    if (strcmp(name, RESOURCE_FOLDER) == 0)
        return "the working folder";
    return strcmp(name, RESOURCE_UMASK) == 0 ? "the umask" : name;
}

const char *texts_resources(struct arena *arena, const struct texts *names)
{
    struct texts shown = {arena_allocate(arena, names->count, sizeof *names->items), names->count};
    for (size_t i = 0; i < names->count; i++)
        shown.items[i] = texts_resource(names->items[i]);
    return texts_phrase(arena, &shown, MOST_RESOURCES);
}
