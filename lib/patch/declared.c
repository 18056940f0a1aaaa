#include "patch/declared.h"

#include <string.h>

bool declared_is_needed(const struct group *group)
{
    VEC_EACH (need, group->needs) {
        if ((*need)->declared)
            return true;
    }
    return false;
}

const char *declared_set_up(const struct group *group)
{
    struct arena *arena = group->arena;
    const char *calls = "";
    VEC_EACH (need, group->needs) {
        if (!(*need)->declared)
            continue;
        const char *call =
            arena_format(arena, "@::env::set_var(%s, %s)",
                         rust_string_literal(arena, (*need)->resource), (*need)->declared);
        if (!strstr(calls, call))
            calls = arena_format(arena,
                                 group->crate->edition < 2024
                                     ? "%s\t\t%s;\n"
                                     : "%s\t\t// SAFETY: the tests that use it wait here.\n"
                                       "\t\tunsafe { %s };\n",
                                 calls, call);
    }
    return arena_format(
        arena,
        "\tstatic SET_UP: @::sync::Once = @::sync::Once::new();\n"
        "\t// As in .cargo/config.toml, which cargo reads only in this package's folder.\n"
        "\tSET_UP.call_once(|| {\n%s\t});\n",
        calls);
}

void declared_add_calls(const struct group *group)
{
    if (!declared_is_needed(group))
        return;
    struct arena *arena = group->arena;
    const char *name = additions_free_name(group->additions, group->crate, "set_up_env");
    struct addition function = {
        name, "Called first by every test that needs these values.",
        arena_format(arena, "fn %s() {\n%s}", name, declared_set_up(group))};
    item_list users = group_functions(group);
    additions_provide(group->additions, group->crate, &function, &users);
    VEC_EACH (user, users)
        item_add_first(arena, *user,
                       arena_format(arena, "%s();",
                                    additions_path(group->additions, group->crate, name, *user)));
    VEC_FREE(users);
}
