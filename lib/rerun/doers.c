#include "rerun/doers.h"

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

name_list doers_of(const struct rerun *rerun, struct deed deed)
{
    const struct party *doer = rerun->image ? test_of_actor(rerun->image, deed) : NULL;
    name_list names = {0};
    struct map added = {0};
    for (int is_any = !doer; is_any < 2 && !names.count; is_any++) {
        VEC_EACH (party, rerun->schedule->parties) {
            if (!is_any && !(party->test && strcmp(party->test, doer->name) == 0))
                continue;
            void **place = map_place(&added, &party->test, sizeof party->test);
            if (!*place)
                VEC_PUSH(names, party->test);
            *place = &added;
        }
    }
    map_free(&added);
    return names;
}
