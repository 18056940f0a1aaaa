#include "launch/sandbox/asker.h"

#include <fcntl.h>

#include "launch/sandbox/trees.h"
#include "launch/sandbox/view.h"

/* A descriptor was opened at its real folder, but chdir() can only have gone by name. */
static int walk_view(const struct journal *journal, struct asker asker, int base, const char *text,
                     bool follows_link, struct target *target)
{
    char folder[PATH_MAX] = "/";
    if (view_is_real(journal) || !*text || (*text != '/' && !asker_base(asker, base, folder)))
        return 0;
    if (base != AT_FDCWD || *text == '/')
        return view_walk(journal, folder, text, follows_link, target);
    char *whole = must_format("%s/%s", folder, text);
    int error = view_walk(journal, "/", whole, follows_link, target);
    free(whole);
    return error;
}

int asker_find(const struct sandbox *sandbox, struct asker asker, struct asked_path path,
               struct target *target)
{
    target->is_diverted = false;
    int error =
        walk_view(&sandbox->journal, asker, path.base, path.text, path.follows_link, target);
    if (target->is_diverted)
        return error;
    target->location = LOCATION_NO_FILE;
    target->is_itself = path_ends_in_no_name(path.text);
    return path.only_looks
               ? 0
               : asker_resolve(sandbox, asker, path.base, path.text, path.follows_link, target);
}
