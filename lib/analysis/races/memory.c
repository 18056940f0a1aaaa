/* A write moves or frees the environment while another party walks it, for any name. */
#include "analysis/hosts/wrapper.h"
#include "analysis/model/deaths.h"
#include "analysis/model/names.h"
#include "analysis/races/finders.h"
#include "trace/word_list.h"

/* The pairs of one reading call site. */
struct site {
    const struct frame *frame;
    pair_list pairs;
};

/* These functions of libc read the environment on every call. Others may do so only once. */
static const char every_call_readers[] =
    "mktime timelocal tzset ctime strftime* setlocale newlocale strerror* execvp* execlp "
    "posix_spawnp secure_getenv tempnam";

static bool walks_environment(const struct access *access)
{
    if (access->kind != ACCESS_KIND_CHILD)
        return access->kind == ACCESS_KIND_READ && resource_is_variable(access->name) &&
               !access_is_presumed(access) && !access_is_guessed(access) &&
               !(access->flags & ACCESS_OWN_ENVIRONMENT);
    return access->op != OP_FORK &&
           (!(access->flags & ACCESS_OWN_ENVIRONMENT) || access->flags & ACCESS_SEARCHES_PATH);
}

/* Apple's getenv takes libc's lock, so only a walk, or the text of the same name, is at risk. */
bool memory_is_at_risk(const struct races *races, const struct access *access)
{
    if (!walks_environment(access))
        return false;
    if (wrapper_locks_access(access))
        return races->image->record->libc == LIBC_MUSL &&
               histories_find(&races->histories, access->name);
    return races->image->record->libc != LIBC_APPLE || access->kind == ACCESS_KIND_CHILD ||
           access->op == OP_WALK || histories_find(&races->histories, access->name);
}

struct touch *memory_touch(const struct races *races, struct arena *arena,
                           const struct access *access)
{
    struct touch touch = touch_of_access(access);
    if (access->test && access->kind == ACCESS_KIND_WRITE &&
        access_is_in_once(races->locksets, access))
        touch.doubt = DOUBT_ONCE;
    return arena_copy(arena, &touch, 1, sizeof touch);
}

static touch_list select_touches(struct races *races)
{
    const access_list *accesses = &races->image->accesses;
    touch_list touches = {0};
    bool moves = false, all_under_std = true;
    VEC_EACH (access, *accesses) {
        if (access_is_concurrent(*access) && access_moves(*access)) {
            moves = true;
            all_under_std = all_under_std && lockset_has_std_lock(races->locksets, *access);
        }
    }
    for (size_t i = 0; moves && i < accesses->count; i++) {
        const struct access *access = accesses->items[i];
        if (!access_is_concurrent(access) ||
            !(access_moves(access) ||
              (memory_is_at_risk(races, access) &&
               !(all_under_std && lockset_has_std_lock(races->locksets, access)))))
            continue;
        VEC_PUSH(touches, memory_touch(races, &races->arena, access));
    }
    return touches;
}

/* A write that ran during the read. */
static const struct touch *write_met_by(const struct access *read, const touch_list *touches)
{
    const struct access *fatal = deaths_write_met(read);
    uint32_t overlap = fatal ? fatal->seq : read->overlaps;
    size_t low = 0, high = overlap ? touches->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct touch *touch = touches->items[middle];
        if (touch->access->seq == overlap)
            return touch->access->kind == ACCESS_KIND_WRITE ? touch : NULL;
        if (touch->access->seq < overlap)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void mark_observed(const struct pairing *pairing, struct pair *pair,
                          const touch_list *touches)
{
    const struct touch *write = write_met_by(pair->touch->access, touches);
    if (!write || pairs_judge(pairing, write, pair->touch, pair->by_thread).state < PAIR_DOUBTFUL)
        return;
    pair->partner = write;
    pair->status = (struct pair_status){PAIR_RACING, DOUBT_NONE, NULL};
    pair->observed = true;
}

/* Whether C code that is not the user's, such as SQLite's, called getenv, and only once. */
static bool is_librarys_only_read(const struct races *races, const struct access *read)
{
    size_t depth;
    return op_is_getenv(read->op) && read->calls == 1 && read->depth &&
           !lockset_has_std_lock(races->locksets, read) &&
           !names_stack(races->image, read->frames, 1, read->seq, &depth)->is_user;
}

bool memory_is_first_call(const struct races *races, const struct access *read)
{
    if (access_is_in_once(races->locksets, read))
        return true;
    const char *entry = names_libc_entry(read);
    if (entry ? text_is_one_of(entry, every_call_readers) : !is_librarys_only_read(races, read))
        return false;
    const struct resource *resource = image_resource(races->image, read->name);
    uint64_t place = read_place(read);
    for (size_t i = 0; resource && i < resource->accesses.count; i++) {
        const struct access *other = resource->accesses.items[i];
        if (other->test != read->test && read_place(other) == place)
            return false;
    }
    return true;
}

/* A read that only the first caller makes may fall to a test that holds no lock another time. */
static void add_first_calls(const struct races *races, const touch_list *touches, pair_list *pairs)
{
    struct map paired = {0};
    const struct touch *write = NULL;
    VEC_EACH (pair, *pairs)
        *map_place(&paired, &pair->touch, sizeof(struct touch *)) = &paired;
    VEC_EACH (touch, *touches) {
        if (!write && (*touch)->test && (*touch)->access->kind == ACCESS_KIND_WRITE)
            write = *touch;
    }
    for (size_t i = 0; write && i < touches->count; i++) {
        const struct touch *read = touches->items[i];
        if (read->test && read->access->kind == ACCESS_KIND_READ &&
            !map_get(&paired, &read, sizeof(struct touch *)) &&
            memory_is_first_call(races, read->access))
            VEC_PUSH(*pairs, (struct pair){.touch = read,
                                           .partner = write,
                                           .status = {PAIR_DOUBTFUL, DOUBT_FIRST_CALLER, NULL}});
    }
    map_free(&paired);
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    return COMPARE(a->frame->line, b->frame->line);
}

static void add_site_race(struct races *races, struct site *site, struct map *taken)
{
    struct arena *arena = &races->arena;
    const struct touch *first = site->pairs.items[0].touch;
    VEC_EACH (pair, site->pairs)
        first = pair->touch->access->seq < first->access->seq ? pair->touch : first;
    const char *name = first->access->flags & ACCESS_SEARCHES_PATH ? "PATH" : first->name;
    const char *identity = site->frame->function ? site->frame->function : "";

    /* Two sites in one function that read one name are told apart by their order. */
    const char *key = arena_format(arena, "%s\n%s", identity, name);
    void **count = map_place(taken, key, strlen(key));
    if (!*count)
        *count = arena_allocate(arena, 1, sizeof(size_t));
    if ((*(size_t *)*count)++)
        identity = arena_format(arena, "%s#%zu", identity, *(size_t *)*count);
    races_add(races, RACE_MEMORY, name, &site->pairs, identity);
}

void find_memory_races(struct races *races)
{
    const struct image *image = races->image;
    struct pairing pairing = races_pairing(races, true);
    /* glibc and Apple's libc keep their own writers apart. */
    pairing.writes_conflict = image->record->libc == LIBC_MUSL && !wrapper_locks_writes(image);
    touch_list touches = select_touches(races);
    pair_list pairs = {0};
    pairs_find(&pairing, &touches, &pairs);
    if (races->tests_overlap && image->tests.count > 1)
        add_first_calls(races, &touches, &pairs);

    VEC(struct site *) sites = {0};
    struct map by_place = {0}, taken = {0};
    VEC_EACH (pair, pairs) {
        if (pair->touch->access->kind == ACCESS_KIND_WRITE &&
            pair->partner->access->kind != ACCESS_KIND_WRITE)
            continue;
        mark_observed(&pairing, pair, &touches);
        const struct frame *frame = names_site(pair->touch->access);
        char *key = must_format("%s:%u:%llx", frame->function ? frame->function : "", frame->line,
                                frame->function ? 0ULL : (unsigned long long)frame->address);
        void **place = map_place(&by_place, key, strlen(key));
        free(key);
        if (!*place) {
            *place =
                arena_copy(&races->arena, &(struct site){.frame = frame}, 1, sizeof(struct site));
            VEC_PUSH(sites, *place);
        }
        VEC_PUSH(((struct site *)*place)->pairs, *pair);
    }
    VEC_SORT(sites, compare_sites);
    VEC_EACH (site, sites)
        add_site_race(races, *site, &taken);
    VEC_FREE(sites);
    VEC_FREE(pairs);
    VEC_FREE(touches);
    map_free(&by_place);
    map_free(&taken);
}
