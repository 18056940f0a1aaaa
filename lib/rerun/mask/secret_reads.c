#include "rerun/mask/secret_reads.h"

#include "analysis/model/children.h"
#include "analysis/races/inherit.h"
#include "rerun/mask/compiled_in.h"
#include "rerun/mask/mask.h"
#include "rerun/mask/secrecy.h"
#include "trace/credentials.h"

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
    /* The last is for /proc/PID/environ, however the program or its child comes by the PID. */
    return inherit_reads_unseen(image) || inherit_asks_for_every_name(image) ||
           is_compiled_in(image, "/environ", "ment");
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

/* What masking finds in one spelling may stand beside it in another. */
static bool shows_in(struct arena *arena, const char *message, char *const *inherited,
                     struct secret secret)
{
    struct secret *all;
    size_t count = mask_gather(arena, NULL, 0, inherited, NULL, &all);
    VEC(struct secret) known = {0};
    for (size_t i = 0; i < count; i++) {
        if (!all[i].name)
            VEC_PUSH(known, all[i]);
    }
    VEC_PUSH(known, secret);
    char *with = mask_text(message, known.items, known.count);
    char *without = mask_text(message, known.items, known.count - 1);
    bool shows = strcmp(with, without) != 0;
    free(with);
    free(without);
    VEC_FREE(known);
    return shows;
}

/* Whether SECRET has come into the rerun by some way other than a call, such as Rust's env!(). */
static bool has_left_signs(struct arena *arena, const struct execution *execution,
                           const char *message, struct secret secret)
{
    if (!credential_is_distinctive(secret.value, strlen(secret.value)) ||
        credential_is_usual_path(secret.value))
        return false;
    VEC_EACH (image, execution->model->images) {
        if (is_compiled_in(*image, secret.value, NULL))
            return true;
    }
    return shows_in(arena, message, execution->inherited, secret);
}

struct secret_read secret_reads_find(struct arena *arena, const struct execution *execution,
                                     const char *message)
{
    struct secret_read found = {0};
    for (char *const *entry = execution->inherited; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        const char *name = arena_format(arena, "%.*s", (int)length, *entry);
        const char *value = *entry + length + ((*entry)[length] == '=');
        enum secrecy secrecy = secrecy_of(name, value);
        if (secrecy == SECRECY_NONE)
            continue;
        VEC_EACH (image, execution->model->images) {
            if (reads_inherited(*image, name))
                return (struct secret_read){name, true};
        }
        if (!found.name &&
            (counts_unseen(execution->model, secrecy) ||
             (secrecy == SECRECY_LIKELY &&
              has_left_signs(arena, execution, message, (struct secret){name, value}))))
            found.name = name;
    }
    return found;
}
