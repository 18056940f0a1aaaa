#include "analysis/model/model.h"

#include "trace/hash.h"
#include "trace/points.h"

int compare_accesses(const void *left, const void *right)
{
    const struct access *a = *(struct access *const *)left, *b = *(struct access *const *)right;
    return COMPARE(a->seq, b->seq);
}

struct image *model_image(const struct model *model, uint32_t id)
{
    size_t low = 0, high = model->images.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (model->images.items[middle]->id == id)
            return model->images.items[middle];
        if (model->images.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

struct thread *image_thread_at(const struct image *image, uint32_t id, uint32_t seq)
{
    struct thread *thread = image_thread(image, id), *span = thread ? thread->spans : NULL;
    while (span && span->span_start->seq > seq)
        span = span->spans;
    return span && (!span->end || span->end->seq > seq) ? span : thread;
}

struct thread *image_thread(const struct image *image, uint32_t id)
{
    return map_get(&image->threads_by_id, &id, sizeof id);
}

const struct access *image_access(const struct image *image, uint32_t seq)
{
    struct access wanted = {.seq = seq}, *key = &wanted;
    const struct access **found = image->accesses.count
                                      ? bsearch(&key, image->accesses.items, image->accesses.count,
                                                sizeof(struct access *), compare_accesses)
                                      : NULL;
    return found ? *found : NULL;
}

const struct party *image_test(const struct image *image, const char *name)
{
    return map_get(&image->tests_by_name, name, strlen(name));
}

const struct record_head *image_test_binary(const struct image *image)
{
    for (size_t i = 0; i < image->record_count; i++) {
        if (image->records[i]->type == RECORD_TEST_BINARY)
            return image->records[i];
    }
    return NULL;
}

const struct resource *image_resource(const struct image *image, const char *name)
{
    return map_get(&image->resources_by_name, name, strlen(name));
}

uint64_t image_time_at(const struct image *image, uint32_t seq)
{
    size_t at = seq < image->record_count ? seq : image->record_count - 1;
    while (at && image->records[at]->seq > seq)
        at--;
    return image->records[at]->time;
}

const struct module *image_module(const struct image *image, uint64_t address, uint32_t seq)
{
    for (; image; seq = image->record->parent_seq, image = image->forked_from) {
        for (size_t i = image->modules.count; i-- > 0;) {
            const struct record_module *record = image->modules.items[i].record;
            if (record->head.seq <= seq && address >= record->start && address < record->end)
                return &image->modules.items[i];
        }
    }
    return NULL;
}

const struct module *image_main_module(const struct image *image)
{
    VEC_EACH (module, image->modules) {
        if (module->record->head.flags & MODULE_MAIN)
            return module;
    }
    return NULL;
}

enum access_kind access_kind_of(enum access_op op)
{
    enum point point = point_of_op(op);
    return point == POINT_WRITE   ? ACCESS_KIND_WRITE
           : point == POINT_CHILD ? ACCESS_KIND_CHILD
                                  : ACCESS_KIND_READ;
}

uint64_t access_stack_hash(const struct access *access)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < access->depth; i++) {
        const struct module *module =
            image_module(access->thread->image, access->frames[i] - 1, access->seq);
        uint64_t line = access->frames[i] & SCRIPT_ADDRESS_BIT ? access->frames[i] : 0;
        hash = hash_mix(hash, module ? access->frames[i] - module->record->bias : line);
    }
    return hash;
}
