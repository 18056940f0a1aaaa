/* Which values are secrets. */
#include <string.h>

#include "rerun/mask/mask.h"
#include "trace/credentials.h"
#include "trace/public_names.h"

struct gathering {
    VEC(struct secret) secrets;
    struct map seen;
};

static void add(struct gathering *gathering, struct secret secret)
{
    void **place = map_place(&gathering->seen, secret.value, strlen(secret.value));
    if (*secret.value && !*place)
        VEC_PUSH(gathering->secrets, secret);
    *place = gathering;
}

static bool is_public(const struct secret *variable)
{
    return is_public_name(variable->name, strlen(variable->name)) &&
           !credential_has_login(variable->value);
}

static bool is_working_folder(const char *value, const struct secret *inherited, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = inherited[i].name;
        if ((strcmp(name, "PWD") == 0 || strcmp(name, "CARGO_MANIFEST_DIR") == 0) &&
            leads_to_folder(value, inherited[i].value))
            return true;
    }
    return false;
}

size_t mask_gather(struct arena *arena, const struct secret *written, size_t written_count,
                   char *const *environment, const char *own_variable, struct secret **secrets)
{
    VEC(struct secret) inherited = {0};
    for (; environment && *environment; environment++) {
        const char *equals = strchr(*environment, '=');
        if (equals)
            VEC_PUSH(inherited,
                     (struct secret){
                         arena_format(arena, "%.*s", (int)(equals - *environment), *environment),
                         equals + 1});
    }

    struct gathering gathering = {0};
    const char *own = own_variable ? own_variable : "";
    for (int is_own = 1; is_own >= 0; is_own--) {
        for (size_t i = 0; i < written_count; i++) {
            bool returns = strcmp(written[i].name, "<cwd>") == 0 &&
                           is_working_folder(written[i].value, inherited.items, inherited.count);
            if ((strcmp(written[i].name, own) == 0) == is_own && !returns)
                add(&gathering, written[i]);
        }
        VEC_EACH (variable, inherited) {
            if (is_own ? strcmp(variable->name, own) == 0
                       : !is_public(variable) && !is_mere_setting(variable->value) &&
                             !is_working_folder(variable->value, inherited.items, inherited.count))
                add(&gathering, *variable);
        }
    }
    VEC_EACH (variable, inherited) {
        if (is_public(variable))
            add(&gathering, (struct secret){NULL, variable->value});
    }

    size_t count = gathering.secrets.count;
    *secrets = arena_copy(arena, gathering.secrets.items, count, sizeof **secrets);
    VEC_FREE(gathering.secrets);
    VEC_FREE(inherited);
    map_free(&gathering.seen);
    return count;
}
