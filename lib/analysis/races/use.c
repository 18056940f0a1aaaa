#include "analysis/races/use.h"

#include "analysis/model/names.h"
#include "trace/hash.h"

int compare_touches(const void *left, const void *right)
{
    const struct touch *a = *(struct touch *const *)left, *b = *(struct touch *const *)right;
    int order = COMPARE(a->access->seq, b->access->seq);
    return order || !a->test || !b->test ? order : COMPARE(a->test->head->id, b->test->head->id);
}

static int sureness(const struct touch *read)
{
    return !read ? 0 : read->is_unlikely ? 1 : touch_is_possible(read) ? 2 : 3;
}

void use_complete(struct use *use, const struct access *first_walk)
{
    const struct history *history = use->history;
    struct touch *first_write = NULL, *last_write = NULL;
    VEC_EACH (each, use->touches) {
        struct touch *touch = *each;
        touch->expected[false] = last_write               ? last_write->access->value
                                 : touch_is_set_up(touch) ? history->initial
                                                          : history->resting;
        if (touch_is_set_up(touch)) {
            use->set_up = touch_writes(touch, false) ? touch : use->set_up;
        } else if (touch_writes(touch, false)) {
            touch->closes = touch->access->value == history->resting &&
                            touch->expected[false] != history->resting;
            first_write = first_write ? first_write : touch;
            last_write = touch;
        } else if (!last_write && touch->access->kind != ACCESS_KIND_WRITE) {
            if (touch->doubt != DOUBT_CACHED && sureness(touch) > sureness(use->dependence))
                use->dependence = touch;
        }
    }
    use->writes = last_write;
    use->walks_first =
        first_walk && use->dependence && first_walk->seq < use->dependence->access->seq;
    if (!last_write || last_write->access->value == history->resting)
        return;

    /* Putting back what it found leaves nothing, even if that was another test's value. */
    bool puts_back = first_write != last_write && first_write->access->op != OP_CLEARENV &&
                     first_write->access->record->old_value == last_write->access->value;
    bool is_cut_short = thread_is_test(use->test->head) && !test_has_ended(use->test);
    if (!puts_back && !is_cut_short)
        use->leftover = last_write;
}

const struct touch *history_touch(const struct history *history, const struct access *access,
                                  const struct party *test)
{
    const touch_list *touches = &history->touches;
    size_t low = 0, high = touches->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (touches->items[middle]->access->seq < access->seq)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < touches->count && touches->items[low]->access == access; low++) {
        if (touches->items[low]->test == test)
            return touches->items[low];
    }
    return NULL;
}

uint64_t read_place(const struct access *read)
{
    const struct image *image = read->thread->image;
    const char *entry = names_libc_entry(read);
    uint32_t at = image->host & HOST_RUST ? rust_first_own_frame(read) : 0;
    const struct module *module =
        at < read->depth ? image_module(image, read->frames[at] - 1, read->seq) : NULL;
    return entry    ? hash_text(entry)
           : module ? read->frames[at] - module->record->bias
                    : names_script_place(read);
}
