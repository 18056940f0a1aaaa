#include "report/advice/sources.h"

#include <sys/stat.h>

#include "base/text_file.h"

char *sources_read_rust(struct arena *arena, const char *path)
{
    const char *ending = strrchr(path, '.');
    struct stat status;
    struct error ignored;
    bool is_source =
        ending && strcmp(ending, ".rs") == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    char *text = is_source ? text_file_read(path, &ignored) : NULL;
    char *kept = arena_text(arena, text ? text : "");
    free(text);
    return kept;
}

const char *sources_name_inner_lock(struct arena *arena, const struct fix *fix)
{
    char *path = arena_text(arena, fix->lock->name), *end = strrchr(path, ':');
    if (!end || end == path)
        return NULL;
    end[-1] = '\0';
    const char *name = end + 1, *step = strrchr(path, ':'), *read = "";
    const char *opening = arena_format(arena, "fn %s(", step ? step + 1 : path);
    for (const struct fix_site *site = fix->sites; site < fix->sites + fix->site_count; site++) {
        if (!site->writes || !site->file || strcmp(site->file, read) == 0)
            continue;
        read = site->file;
        const char *function = strstr(sources_read_rust(arena, read), opening);
        const char *body = function ? strchr(function, '{') : NULL;
        if (!body || !starts_with(body + 1 + strspn(body + 1, " \t\r\n"),
                                  arena_format(arena, "static %s:", name)))
            continue;
        return starts_with(function + strlen(opening), ") ->")
                   ? arena_format(arena, "%s()", path)
                   : arena_format(arena, "%s, moved out of %s,", name, path);
    }
    return NULL;
}
