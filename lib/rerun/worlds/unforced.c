#include "rerun/worlds/unforced.h"

static const struct use *use_by(const struct history *history, const struct party *test)
{
    VEC_EACH (use, history->uses) {
        if ((*use)->test == test)
            return *use;
    }
    return NULL;
}

/* The test whose leftover or set-up READER found, or NULL. */
static const struct party *giver_of(const struct use *reader)
{
    const struct history *history = reader->history;
    uint32_t read = reader->dependence ? reader->dependence->access->seq : 0;
    uint64_t found = history->initial;
    VEC_EACH (touch, history->touches) {
        if ((*touch)->access->seq < read && (*touch)->access->kind == ACCESS_KIND_WRITE)
            found = (*touch)->access->value;
    }
    const struct touch *latest = NULL;
    VEC_EACH (use, history->uses) {
        const struct touch *write = (*use)->leftover ? (*use)->leftover : (*use)->set_up;
        if (write && write->access->seq < read &&
            (!latest || latest->access->seq < write->access->seq))
            latest = write;
    }
    return latest && found != history->initial ? latest->test : NULL;
}

/* Without its givers, a test could meet the real HOME, which the recording kept from it. */
static void add_givers(const struct histories *histories, party_list *tests)
{
    struct map added = {0};
    VEC_EACH (test, *tests)
        set_add(&added, *test);
    for (size_t i = 0; i < tests->count; i++) {
        VEC_EACH (history, histories->all) {
            const struct use *use = use_by(*history, tests->items[i]);
            const struct party *giver = use ? giver_of(use) : NULL;
            if (giver && set_add(&added, giver))
                VEC_PUSH(*tests, giver);
        }
    }
    map_free(&added);
}

static int compare_beginnings(const void *left, const void *right)
{
    return COMPARE((*(struct party *const *)left)->began, (*(struct party *const *)right)->began);
}

struct schedule unforced_order(const struct image *image, const struct histories *histories,
                               const party_list *tests)
{
    struct schedule schedule = {0};
    party_list all = {0}, givers = {0};
    VEC_EACH (test, *tests)
        VEC_PUSH(all, *test ? *test : &image_thread(image, 1)->self);
    add_givers(histories, &all);
    /* A giver may have begun after its reader, if the two ran side by side. */
    while (all.count > tests->count)
        VEC_PUSH(givers, all.items[--all.count]);
    VEC_SORT(givers, compare_beginnings);
    VEC_EACH (giver, givers)
        schedule_add_turn(&schedule, *giver);
    VEC_EACH (test, all)
        schedule_add_turn(&schedule, *test);
    VEC_FREE(givers);
    VEC_FREE(all);
    return schedule;
}

uint64_t unforced_company(const struct histories *histories, const struct party *test)
{
    uint64_t company = 0;
    VEC_EACH (history, histories->all) {
        const struct use *use = use_by(*history, test);
        const struct party *giver = use ? giver_of(use) : NULL;
        if (use && (use->leftover || use->set_up))
            return hash_text(test->name);
        company += giver ? hash_mix(hash_text(giver->name), hash_text((*history)->name)) : 0;
    }
    return company;
}

static bool names_variable(const struct history *history, const struct party *test)
{
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        if ((!test || access->test == test) && access->kind != ACCESS_KIND_CHILD && *access->name)
            return resource_is_variable(history->name);
    }
    return false;
}

static bool has_access(const struct rerun *rerun, const char *name, const struct party *test)
{
    const struct resource *resource = rerun->image ? image_resource(rerun->image, name) : NULL;
    for (size_t i = 0; resource && i < resource->accesses.count; i++) {
        const struct party *own = resource->accesses.items[i]->test;
        if (!test || (own && strcmp(own->name, test->name) == 0))
            return true;
    }
    return false;
}

bool unforced_is_repeated(const struct histories *histories, const struct party *test,
                          const struct rerun *rerun)
{
    VEC_EACH (history, histories->all) {
        if (names_variable(*history, test) && !has_access(rerun, (*history)->name, test))
            return false;
    }
    return true;
}
