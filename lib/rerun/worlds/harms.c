#include "rerun/worlds/harms.h"

#include "analysis/model/children.h"

/* The test whose thread or child the OS knew as DEED's actor at that time, or NULL. */
static const struct party *test_of_actor(const struct image *image, struct deed deed)
{
    uint32_t thread = 0, seq = 0;
    for (size_t i = 0; i < image->record_count; i++) {
        const struct record_scheduler *note = (const void *)image->records[i];
        if (note->head.time > deed.time)
            continue;
        seq = note->head.seq;
        if (note->head.type == RECORD_SCHEDULER && note->event == SCHEDULER_THREAD &&
            note->peer == (uint32_t)deed.actor)
            thread = note->head.thread;
    }
    const struct thread *own = thread ? image_thread_at(image, thread, seq) : NULL;
    const struct party *test = own ? own->test : NULL;
    VEC_EACH (each, image->wide_accesses) {
        const struct access *start = *each;
        uint32_t child = start->child ? start->child->record->pid : start->child_pid;
        if (child && child == deed.actor && start->seq <= seq)
            test = start->test;
    }
    return test;
}

/* The one test that started children without the library, or NULL. */
static const struct party *test_of_unwatched(const struct image *image)
{
    const struct party *test = NULL;
    VEC_EACH (each, image->wide_accesses) {
        if ((*each)->kind != ACCESS_KIND_CHILD ||
            !children_is_untraced(children_final_start(*each)))
            continue;
        if (test && test != (*each)->test)
            return NULL;
        test = (*each)->test;
    }
    return test;
}

name_list doers_of(const struct rerun *rerun, struct deed deed)
{
    const struct party *doer = !rerun->image ? NULL
                               : deed.actor  ? test_of_actor(rerun->image, deed)
                                             : test_of_unwatched(rerun->image);
    name_list names = {0};
    struct map added = {0};
    for (int is_any = !doer; is_any < 2 && !names.count; is_any++) {
        VEC_EACH (party, rerun->schedule->parties) {
            if ((is_any || scheduled_party_is(party, doer->name)) && set_add(&added, party->test))
                VEC_PUSH(names, party->test);
        }
    }
    map_free(&added);
    return names;
}

void rerun_add_harm(struct rerun *rerun, struct harm harm)
{
    VEC_PUSH(rerun->harms, harm);
    for (size_t i = 0; i < rerun->schedule->parties.count; i++) {
        struct outcome *outcome = &rerun->outcomes[i];
        if (outcome->scheduled->test == harm.test &&
            (outcome->result == RESULT_PASSED || outcome->result == RESULT_POISONED))
            outcome->result = RESULT_FAILED;
    }
}

struct damaged_files rerun_damage_by(const struct rerun *rerun, const char *test,
                                     struct arena *arena)
{
    struct damaged_files damage = {
        arena_allocate(arena, rerun->harms.count, sizeof(struct damaged_file)), 0};
    VEC_EACH (harm, rerun->harms) {
        if (harm->test == test)
            damage.items[damage.count++] =
                (struct damaged_file){arena_text(arena, harm->file.path), harm->file.is_removed};
    }
    return damage;
}

void rerun_keep_repeated(const struct rerun *rerun, const char *test, struct damaged_files *damage)
{
    struct map paths = {0};
    VEC_EACH (harm, rerun->harms) {
        if (harm->test == test)
            set_add_text(&paths, harm->file.path);
    }
    size_t left = 0;
    for (size_t i = 0; i < damage->count; i++) {
        if (map_get(&paths, damage->items[i].path, strlen(damage->items[i].path)))
            damage->items[left++] = damage->items[i];
    }
    damage->count = left;
    map_free(&paths);
}
