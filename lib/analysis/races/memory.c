/* A write moves or frees the environment while another party walks it, for any name. */
#include "analysis/model/names.h"
#include "analysis/races/races.h"

/* The claims of one reading call site. */
struct site {
    const struct frame *frame;
    claim_list claims;
};

bool races_write_moves(const struct event *write)
{
    enum libc_kind libc = write->thread->image->record->libc;
    bool frees_strings = libc == LIBC_MUSL || libc == LIBC_APPLE;
    return write->kind == EVENT_WRITE && write->record->effect != EFFECT_NONE &&
           (write->record->effect != EFFECT_OVERWRITE || frees_strings);
}

static bool walks_environment(const struct event *event)
{
    if (event->kind != EVENT_CHILD)
        return event->kind == EVENT_READ;
    unsigned flags = event_flags(event);
    return event->record->op != OP_FORK &&
           (!(flags & ACCESS_OWN_ENVIRONMENT) || flags & ACCESS_SEARCHES_PATH);
}

/* Apple's getenv takes libc's lock, so only a child, or the text of the same name, is at risk. */
static bool is_at_risk(const struct event *event)
{
    const struct image *image = event->thread->image;
    if (!walks_environment(event))
        return false;
    if (image->record->libc != LIBC_APPLE || event->kind == EVENT_CHILD)
        return true;
    const struct variable *variable = image_variable(image, event->name);
    return variable && variable->written;
}

static event_list select_events(struct image *image)
{
    event_list events = {0};
    bool moves = false, all_under_std = true;
    VEC_EACH (event, image->events) {
        if ((*event)->seq > image->threaded && races_write_moves(*event)) {
            moves = true;
            all_under_std = all_under_std && holds_std_lock(*event);
        }
    }
    for (size_t i = 0; moves && i < image->events.count; i++) {
        struct event *event = image->events.items[i];
        if (event->seq > image->threaded &&
            (races_write_moves(event) ||
             (is_at_risk(event) && !(all_under_std && holds_std_lock(event)))))
            VEC_PUSH(events, event);
    }
    return events;
}

/* The write that ran during the read, or that a reader which never returned must have met. */
static struct event *write_met_by(const struct event *read, const event_list *events)
{
    struct event *write = image_event(read->thread->image, access_result(read->record)->overlaps);
    for (size_t i = events->count; read->unfinished && !read->thread->image->exit && i-- > 0;) {
        if (events->items[i]->kind == EVENT_WRITE && events->items[i]->thread != read->thread)
            return events->items[i];
    }
    return write && races_write_moves(write) ? write : NULL;
}

static void mark_observed(struct claim *claim, const event_list *events)
{
    static const struct pairing pairing = {.for_memory = true};
    struct event *write = write_met_by(claim->event, events);
    if (write &&
        pairs_judge(&pairing, write, claim->event, claim->by_thread).standing >= STANDING_DOUBTFUL)
        claim_observe(claim, write, (struct judgement){STANDING_RACING, DOUBT_NONE, NULL});
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    return COMPARE(a->frame->line, b->frame->line);
}

static void add_site_case(struct image *image, struct site *site, struct map *taken,
                          case_list *cases)
{
    struct arena *arena = &image->model->arena;
    const struct event *first = site->claims.items[0].event;
    VEC_EACH (claim, site->claims)
        first = claim->event->seq < first->seq ? claim->event : first;
    const char *name = first->kind != EVENT_CHILD                  ? first->name
                       : event_flags(first) & ACCESS_SEARCHES_PATH ? "PATH"
                                                                   : "environ";
    const char *identity = site->frame->function ? site->frame->function : "";

    /* Two sites in one function that read one name are told apart by their order. */
    const char *key = arena_format(arena, "%s\n%s", identity, name);
    void **count = map_place(taken, key, strlen(key));
    if (!*count)
        *count = arena_allocate(arena, 1, sizeof(size_t));
    if ((*(size_t *)*count)++)
        identity = arena_format(arena, "%s#%zu", identity, *(size_t *)*count);
    races_add_case(cases, RACE_MEMORY, image, name, &site->claims, identity);
}

void races_find_memory(struct image *image, case_list *cases)
{
    /* glibc and Apple's libc keep their own writers apart. */
    struct pairing pairing = {.for_memory = true,
                              .writes_conflict = image->record->libc == LIBC_MUSL};
    event_list events = select_events(image);
    claim_list claims = {0};
    pairs_find(&pairing, &events, &claims);

    VEC(struct site *) sites = {0};
    struct map by_place = {0}, taken = {0};
    VEC_EACH (claim, claims) {
        if (claim->event->kind == EVENT_WRITE && claim->partner->kind != EVENT_WRITE)
            continue;
        mark_observed(claim, &events);
        const struct frame *frame = naming_site(claim->event);
        char *key = must_format("%s:%u:%llx", frame->function ? frame->function : "", frame->line,
                                frame->function ? 0ULL : (unsigned long long)frame->address);
        void **place = map_place(&by_place, key, strlen(key));
        free(key);
        if (!*place) {
            *place = arena_copy(&image->model->arena, &(struct site){.frame = frame}, 1,
                                sizeof(struct site));
            VEC_PUSH(sites, *place);
        }
        VEC_PUSH(((struct site *)*place)->claims, *claim);
    }
    VEC_SORT(sites, compare_sites);
    VEC_EACH (site, sites)
        add_site_case(image, *site, &taken, cases);
    VEC_FREE(sites);
    VEC_FREE(claims);
    VEC_FREE(events);
    map_free(&by_place);
    map_free(&taken);
}
