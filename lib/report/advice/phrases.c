#include "report/advice/phrases.h"

#include "report/advice/fix.h"

enum {
    MOST_PARTIES = 3,
    MOST_MODULES = 2,
    MOST_NAME_BYTES = 120 /* of all the parties that a clause names */
};

const char *phrase_short_name(const char *party)
{
    const char *routine = starts_with(party, "thread ") ? party + strlen("thread ") : "";
    if (*routine > '9' && !strchr(routine, ' '))
        party = routine;
    const char *last = strrchr(party, ':');
    return last && last > party && last[-1] == ':' && !strchr(party, ' ') ? last + 1 : party;
}

const char *phrase_call(struct arena *arena, const struct report_access *access)
{
    const struct frame *frame = fix_inner_frame(access);
    bool is_named = frame && frame->function && !strpbrk(frame->function, "{<");
    return arena_format(arena, "%s in %s", access->op,
                        phrase_short_name(is_named ? frame->function : access->party));
}

static const char *name_of(const struct advice *advice, const struct fix_site *site)
{
    const char *name = phrase_short_name(site->party);
    return map_get(&advice->short_names, name, strlen(name)) == site ? name : site->party;
}

size_t phrase_count(const struct advice *advice, site_filter *fits)
{
    size_t count = 0;
    for (size_t i = 0; i < advice->fix->site_count; i++)
        count += fits(&advice->fix->sites[i]);
    return count;
}

/* Those of the tests that fit; none unless all are in one. */
static struct texts modules_of(const struct advice *advice, site_filter *fits)
{
    text_list modules = {0};
    for (size_t i = 0; i < advice->fix->site_count; i++) {
        const struct fix_site *site = &advice->fix->sites[i];
        if (!fits(site))
            continue;
        int length = (int)(phrase_short_name(site->party) - site->party) - (int)strlen("::");
        if (!site->test || length <= 0) {
            VEC_FREE(modules);
            break;
        }
        VEC_PUSH(modules, arena_format(advice->arena, "%.*s", length, site->party));
    }
    return describe_texts(advice->arena, &modules);
}

static bool are_too_many(const struct advice *advice, site_filter *fits)
{
    size_t count = phrase_count(advice, fits), bytes = 0;
    for (size_t i = 0; i < advice->fix->site_count; i++)
        bytes += fits(&advice->fix->sites[i]) ? strlen(name_of(advice, &advice->fix->sites[i])) : 0;
    return count > MOST_PARTIES || (count == MOST_PARTIES && bytes > MOST_NAME_BYTES);
}

const char *phrase_parties(const struct advice *advice, site_filter *fits)
{
    size_t count = phrase_count(advice, fits);
    struct texts modules =
        are_too_many(advice, fits) ? modules_of(advice, fits) : (struct texts){0};
    if (modules.count == 1 && strcmp(modules.items[0], "tests") == 0)
        return arena_format(advice->arena, "%zu tests", count);
    if (modules.count)
        return arena_format(advice->arena, "%zu tests of %s%s", count,
                            texts_phrase(advice->arena, &modules, MOST_MODULES),
                            modules.count > MOST_MODULES + 1 ? " modules" : "");
    const char *names[MOST_PARTIES];
    struct texts named = {names, 0};
    size_t most = count > MOST_PARTIES ? MOST_PARTIES - 1 : MOST_PARTIES;
    for (size_t i = 0; i < advice->fix->site_count && named.count < most; i++) {
        if (fits(&advice->fix->sites[i]))
            names[named.count++] = name_of(advice, &advice->fix->sites[i]);
    }
    if (count > MOST_PARTIES)
        names[named.count++] =
            arena_format(advice->arena, "%zu more %ss", count - most, advice->noun);
    return count ? texts_phrase(advice->arena, &named, MOST_PARTIES) : NULL;
}

const char *phrase_join(const struct advice *advice, const char *one, const char *joint,
                        const char *other)
{
    if (!one || !other)
        return one ? one : other;
    return arena_format(advice->arena, "%s%s%s", one, joint, other);
}

const char *phrase_clause(const struct advice *advice, const char *before, site_filter *fits,
                          const char *after)
{
    const char *names = phrase_parties(advice, fits);
    return names ? arena_format(advice->arena, "%s %s%s", before, names, after) : NULL;
}

void phrase_learn_names(struct advice *advice)
{
    for (size_t i = 0; i < advice->fix->site_count; i++) {
        const char *name = phrase_short_name(advice->fix->sites[i].party);
        void **place = map_place(&advice->short_names, name, strlen(name));
        *place = *place ? (void *)&advice->short_names : &advice->fix->sites[i];
    }
}
