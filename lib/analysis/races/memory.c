/* A write moves or frees the environment while another party walks it, for any name. */
#include "analysis/model/names.h"
#include "analysis/races/races.h"

/* The pairs of one reading call site. */
struct site {
    const struct frame *frame;
    pair_list pairs;
};

bool races_write_moves(const struct access *write)
{
    enum libc_kind libc = write->thread->image->record->libc;
    bool frees_strings = libc == LIBC_MUSL || libc == LIBC_APPLE;
    if (write->record->op == OP_CHDIR || write->record->op == OP_UMASK)
        return false;
    return write->kind == ACCESS_KIND_WRITE && write->record->effect != EFFECT_NONE &&
           (write->record->effect != EFFECT_OVERWRITE || frees_strings);
}

static bool walks_environment(const struct access *access)
{
    if (access->record->op == OP_PATH || access->record->op == OP_CREATE)
        return false;
    if (access->kind != ACCESS_KIND_CHILD)
        return access->kind == ACCESS_KIND_READ;
    unsigned flags = access_flags(access);
    return access->record->op != OP_FORK &&
           (!(flags & ACCESS_OWN_ENVIRONMENT) || flags & ACCESS_SEARCHES_PATH);
}

/* Apple's getenv takes libc's lock, so only a child, or the text of the same name, is at risk. */
static bool is_at_risk(const struct access *access)
{
    const struct image *image = access->thread->image;
    if (!walks_environment(access))
        return false;
    if (image->record->libc != LIBC_APPLE || access->kind == ACCESS_KIND_CHILD)
        return true;
    const struct variable *variable = image_variable(image, access->name);
    return variable && variable->written;
}

static access_list select_accesses(struct image *image)
{
    access_list accesses = {0};
    bool moves = false, all_under_std = true;
    VEC_EACH (access, image->accesses) {
        if ((*access)->seq > image->threaded && races_write_moves(*access)) {
            moves = true;
            all_under_std = all_under_std && lockset_has_std_lock(*access);
        }
    }
    for (size_t i = 0; moves && i < image->accesses.count; i++) {
        struct access *access = image->accesses.items[i];
        if (access->seq > image->threaded &&
            (races_write_moves(access) ||
             (is_at_risk(access) && !(all_under_std && lockset_has_std_lock(access)))))
            VEC_PUSH(accesses, access);
    }
    return accesses;
}

/* The write that ran during the read, or that a reader which never returned must have met. */
static struct access *write_met_by(const struct access *read, const access_list *accesses)
{
    struct access *write = image_access(read->thread->image, access_result(read->record)->overlaps);
    for (size_t i = accesses->count; read->unfinished && !read->thread->image->exit && i-- > 0;) {
        if (accesses->items[i]->kind == ACCESS_KIND_WRITE &&
            accesses->items[i]->thread != read->thread)
            return accesses->items[i];
    }
    return write && races_write_moves(write) ? write : NULL;
}

static void mark_observed(struct pair *pair, const access_list *accesses)
{
    static const struct pairing pairing = {.for_memory = true};
    struct access *write = write_met_by(pair->access, accesses);
    if (write && pairs_judge(&pairing, write, pair->access, pair->by_thread).state >= PAIR_DOUBTFUL)
        pair_observe(pair, write, (struct pair_status){PAIR_RACING, DOUBT_NONE, NULL});
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    return COMPARE(a->frame->line, b->frame->line);
}

static void add_site_race(struct image *image, struct site *site, struct map *taken,
                          race_list *races)
{
    struct arena *arena = &image->model->arena;
    const struct access *first = site->pairs.items[0].access;
    VEC_EACH (pair, site->pairs)
        first = pair->access->seq < first->seq ? pair->access : first;
    const char *name = first->kind != ACCESS_KIND_CHILD             ? first->name
                       : access_flags(first) & ACCESS_SEARCHES_PATH ? "PATH"
                                                                    : "environ";
    const char *identity = site->frame->function ? site->frame->function : "";

    /* Two sites in one function that read one name are told apart by their order. */
    const char *key = arena_format(arena, "%s\n%s", identity, name);
    void **count = map_place(taken, key, strlen(key));
    if (!*count)
        *count = arena_allocate(arena, 1, sizeof(size_t));
    if ((*(size_t *)*count)++)
        identity = arena_format(arena, "%s#%zu", identity, *(size_t *)*count);
    races_add_race(races, RACE_MEMORY, image, name, &site->pairs, identity);
}

void races_find_memory(struct image *image, race_list *races)
{
    /* glibc and Apple's libc keep their own writers apart. */
    struct pairing pairing = {.for_memory = true,
                              .writes_conflict = image->record->libc == LIBC_MUSL};
    access_list accesses = select_accesses(image);
    pair_list pairs = {0};
    pairs_find(&pairing, &accesses, &pairs);

    VEC(struct site *) sites = {0};
    struct map by_place = {0}, taken = {0};
    VEC_EACH (pair, pairs) {
        if (pair->access->kind == ACCESS_KIND_WRITE && pair->partner->kind != ACCESS_KIND_WRITE)
            continue;
        mark_observed(pair, &accesses);
        const struct frame *frame = names_site(pair->access);
        char *key = must_format("%s:%u:%llx", frame->function ? frame->function : "", frame->line,
                                frame->function ? 0ULL : (unsigned long long)frame->address);
        void **place = map_place(&by_place, key, strlen(key));
        free(key);
        if (!*place) {
            *place = arena_copy(&image->model->arena, &(struct site){.frame = frame}, 1,
                                sizeof(struct site));
            VEC_PUSH(sites, *place);
        }
        VEC_PUSH(((struct site *)*place)->pairs, *pair);
    }
    VEC_SORT(sites, compare_sites);
    VEC_EACH (site, sites)
        add_site_race(image, *site, &taken, races);
    VEC_FREE(sites);
    VEC_FREE(pairs);
    VEC_FREE(accesses);
    map_free(&by_place);
    map_free(&taken);
}
