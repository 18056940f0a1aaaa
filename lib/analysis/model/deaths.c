#include "analysis/model/deaths.h"

#include "base/processes.h"
#include "trace/hash.h"

enum {
    VERSION_WITH_FIRST_WRITES = 3
};

static struct access *writable(const struct access *access)
{
    return (struct access *)(uintptr_t)access;
}

static void take_repeat(struct model *model, const struct record_repeat *repeat)
{
    const struct image *image = model_image(model, (uint32_t)(repeat->result.value >> 32));
    struct access *read =
        image ? writable(image_access(image, (uint32_t)repeat->result.value)) : NULL;
    if (read && !image->exit && read->kind == ACCESS_KIND_READ && repeat->result.calls % 2) {
        read->unfinished = true;
        if (repeat->result.overlaps & OVERLAPS_FROM)
            read->first_write = repeat->result.overlaps & ~OVERLAPS_FROM;
    }
}

static bool is_anothers_move(const struct access *write, const struct access *read)
{
    return write->thread->id != read->thread->id && access_moves(write);
}

/* An older trace does not say when the read began, so the last write is the one to suspect. */
static uint32_t last_move(const struct access *read)
{
    const access_list *all = &read->thread->image->accesses;
    for (size_t i = all->count; i-- > 0;) {
        if (is_anothers_move(all->items[i], read))
            return all->items[i]->seq;
    }
    return 0;
}

static void link_image(struct model *model, struct image *image)
{
    struct image *continued = image->record->head.flags & IMAGE_CONTINUED
                                  ? model_image(model, image->record->parent_image)
                                  : NULL;
    if (continued)
        continued->is_replaced = true;
    VEC_EACH (access, image->wide_accesses)
        image->is_replaced |= (*access)->op == OP_EXEC && (*access)->child_pid;
    for (size_t i = 0; !image->exit && i < image->accesses.count; i++) {
        const struct access *access = image->accesses.items[i];
        if (!access->unfinished)
            continue;
        VEC_PUSH(image->open_calls, access);
        if (model->summary.version < VERSION_WITH_FIRST_WRITES && op_is_getenv(access->op))
            writable(access)->first_write = last_move(access);
    }
}

static void note_endless(struct image *image)
{
    if (image->is_endless || !image->threaded || image->tests.count)
        return;
    image->is_endless = true;
    struct map calls = {0};
    uint64_t start = image->record->head.time;
    VEC_EACH (access, image->accesses) {
        uint64_t key[] = {access_stack_hash(*access), hash_text((*access)->name)};
        uint64_t time = (*access)->record->head.time;
        void **is_known = map_place(&calls, key, sizeof key);
        if (!*is_known && time > start + image->warm_up)
            image->warm_up = time - start;
        *is_known = image;
    }
    map_free(&calls);
}

/* A group's number is that of its first process. To its own group, a process may stop any that it
 * has started. */
static bool was_stopped_by(const struct image *image, const struct record_signal *signal)
{
    if (signal->head.time < image->record->head.time ||
        (image->exit && signal->head.time > image->exit->head.time))
        return false;
    const struct image *sender = model_image(image->model, signal->head.image);
    uint32_t target = signal->target < 0 ? 0 - (uint32_t)signal->target : (uint32_t)signal->target;
    if (signal->target > 0)
        return image->record->pid == target;
    target = target || !sender ? target : sender->record->pid;
    for (const struct image *line = image; line && image != sender;
         line = line->started_by ? line->started_by->thread->image : NULL) {
        if (line->record->pid == target)
            return true;
    }
    return false;
}

void deaths_link(struct model *model)
{
    /* A mark may serve any process of a family, long after the one that recorded it. */
    for (size_t i = 0; i < model->records->count; i++) {
        if (model->records->items[i]->type == RECORD_REPEAT)
            take_repeat(model, (const void *)model->records->items[i]);
    }
    VEC_EACH (image, model->images)
        link_image(model, *image);
    for (size_t i = 0; i < model->records->count; i++) {
        const struct record_signal *signal = (const void *)model->records->items[i];
        for (size_t k = 0; signal->head.type == RECORD_SIGNAL && k < model->images.count; k++) {
            if (model->images.items[k]->threaded && was_stopped_by(model->images.items[k], signal))
                note_endless(model->images.items[k]);
        }
    }
}

int64_t deaths_unix_time(const struct image *image, const struct record_head *head)
{
    uint32_t origin = image->model->summary.clock_origin;
    /* The origin was rounded down to a second, so half a second is added. */
    return origin ? origin + (int64_t)((head->time + 500000000) / 1000000000) : 0;
}

void deaths_find_running(struct model *model)
{
    VEC_EACH (each, model->images) {
        struct image *image = *each;
        const struct record_head *head = &image->record->head;
        if (image_has_died(image) && (image->threaded || image->open_calls.count))
            image->is_running = process_is_running(&(struct process_sighting){
                image->record->pid, image->executable, head->time, deaths_unix_time(image, head)});
        if (image->is_running)
            note_endless(image);
    }
}

const struct access *deaths_write_met(const struct access *read)
{
    const access_list *all = &read->thread->image->accesses;
    const struct access *first = NULL;
    for (size_t i = all->count; read->first_write && access_died(read) && i-- > 0;) {
        if (all->items[i]->seq < read->first_write)
            break;
        first = is_anothers_move(all->items[i], read) ? all->items[i] : first;
    }
    return first;
}

bool deaths_was_in_flight(const struct access *write)
{
    const struct image *image = write->thread->image;
    if (!image_has_died(image) || write->kind != ACCESS_KIND_WRITE)
        return false;
    VEC_EACH (call, image->open_calls) {
        if ((*call)->first_write && write->seq >= (*call)->first_write &&
            is_anothers_move(write, *call))
            return true;
    }
    return write->unfinished;
}

/* Other threads are stopped wherever they are, so a read that met a write is the likeliest. */
const struct access *deaths_last_call(const struct image *image)
{
    const struct access *best = NULL;
    uint64_t best_weight = 0;
    for (size_t i = 0; image_has_died(image) && i < image->open_calls.count; i++) {
        const struct access *call = image->open_calls.items[i];
        uint64_t weight = deaths_write_met(call)            ? 2 + (uint64_t)call->first_write
                          : call->kind == ACCESS_KIND_WRITE ? 2
                                                            : 1;
        best = weight >= best_weight ? call : best;
        best_weight = weight >= best_weight ? weight : best_weight;
    }
    return best;
}
