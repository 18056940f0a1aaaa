/* The pieces of a fix's sentence that name its sites. */
#ifndef ENVRACE_REPORT_PHRASES_H
#define ENVRACE_REPORT_PHRASES_H

#include "report/texts.h"

struct advice {
    struct arena *arena;
    const struct fix *fix;
    const struct finding *race; /* the worst */
    bool has_memory_race;
    struct texts resources;
    const char *noun;       /* "test" or "thread" */
    struct map short_names; /* to the one party that has it, or to the map itself if several do */
};

typedef bool site_filter(const struct fix_site *site);

static inline bool has_need(const struct fix_site *site)
{
    return site->need != NEED_NOTHING;
}

static inline bool is_racing_writer(const struct fix_site *site)
{
    return site->racing && site->writes;
}

static inline bool is_racing_reader(const struct fix_site *site)
{
    return site->racing && !site->writes;
}

/* Fill short_names, which the caller frees. */
void phrase_learn_names(struct advice *advice);

/* PARTY without its modules. */
const char *phrase_short_name(const char *party);

/* "setenv in load_settings", or with its party where the function has no name. */
const char *phrase_call(struct arena *arena, const struct report_access *access);

size_t phrase_count(const struct advice *advice, site_filter *fits);

/* "a, b and c", "9 tests of x and y" or "a, b and 7 more tests"; NULL if no site fits. */
const char *phrase_parties(const struct advice *advice, site_filter *fits);

/* ONE or OTHER may be NULL. */
const char *phrase_join(const struct advice *advice, const char *one, const char *joint,
                        const char *other);

/* BEFORE, the parties that fit, and AFTER; NULL if there are none. */
const char *phrase_clause(const struct advice *advice, const char *before, site_filter *fits,
                          const char *after);

#endif
