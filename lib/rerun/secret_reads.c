#include "rerun/secret_reads.h"

#include "analysis/model/children.h"
#include "analysis/races/inherit.h"
#include "rerun/secrecy.h"

/* Not a test that replaces a variable and reads only its own value back. */
static bool reads_inherited(const struct image *image, const char *name)
{
    const struct resource *resource = image_resource(image, name);
    if (!resource || inherit_asks_for_every_name(image))
        return false;
    const struct access *first_write = NULL;
    VEC_EACH (each, resource->accesses) {
        const struct access *access = *each;
        if (access->kind == ACCESS_KIND_WRITE && !first_write)
            first_write = access;
        if (access->kind == ACCESS_KIND_READ && access->value != VALUE_UNSET &&
            (!first_write || access->value == first_write->record->old_value ||
             access->value == VALUE_PENDING))
            return true;
    }
    return false;
}

static bool hides_reads(const struct image *image)
{
    VEC_EACH (access, image->wide_accesses) {
        if (children_is_untraced(*access))
            return true;
    }
    return inherit_reads_unseen(image) || inherit_asks_for_every_name(image);
}

/*
 * Whether a value counts with no read to show for it. A walk, a shell or Python holds every value,
 * and nearly every environment has one of which nothing is known: masking is left for those.
 */
static bool counts_unseen(const struct model *model, enum secrecy secrecy)
{
    VEC_EACH (image, model->images) {
        if ((*image)->has_gaps || (secrecy == SECRECY_LIKELY && hides_reads(*image)))
            return true;
    }
    return !model->images.count;
}

struct secret_read secret_reads_find(struct arena *arena, const struct execution *execution)
{
    struct secret_read found = {0};
    for (char *const *entry = execution->inherited; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        const char *name = arena_format(arena, "%.*s", (int)length, *entry);
        enum secrecy secrecy = secrecy_of(name, *entry + length + ((*entry)[length] == '='));
        if (secrecy == SECRECY_NONE)
            continue;
        VEC_EACH (image, execution->model->images) {
            if (reads_inherited(*image, name))
                return (struct secret_read){name, true};
        }
        if (!found.name && counts_unseen(execution->model, secrecy))
            found.name = name;
    }
    return found;
}
