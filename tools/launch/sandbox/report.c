#include "launch/sandbox/report.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/json_bytes.h"
#include "launch/sandbox/trees.h"

static json_t *deed_to_json(struct deed deed)
{
    return json_pack("[II]", (json_int_t)deed.actor, (json_int_t)deed.time);
}

static struct deed deed_from_json(const json_t *json)
{
    return (struct deed){(uint64_t)json_integer_value(json_array_get(json, 0)),
                         (uint64_t)json_integer_value(json_array_get(json, 1))};
}

void sandbox_report_add(const struct sandbox_report *report, const char *path)
{
    json_t *damage = json_array(), *usual = json_array();
    VEC_EACH (each, report->damage)
        json_array_append_new(damage, json_pack("[obo]", json_of_bytes(each->file.path),
                                                each->file.is_removed, deed_to_json(each->deed)));
    VEC_EACH (each, report->usual)
        json_array_append_new(usual, json_integer((json_int_t)*each));
    json_t *root = json_pack(
        "[ibbbbooooo[oo]]", (int)report->world, report->library_watches, report->changes_files,
        report->shares, report->is_cut_short, deed_to_json(report->misfit), damage, usual,
        json_of_bytes(report->why_open), json_of_bytes(report->trouble),
        json_of_bytes(report->hindrance.what), deed_to_json(report->hindrance.deed));
    FILE *file = fopen(path, "ab");
    if (file) {
        flock(fileno(file), LOCK_EX);
        json_dumpf(root, file, JSON_COMPACT);
        fclose(file);
    }
    json_decref(root);
}

/* What follows FOLDER in PATH, or NULL. */
static const char *rest_after(const char *path, const char *folder)
{
    char *real = folder ? realpath(folder, NULL) : NULL;
    const char *rest = real && path_is_within(path, real) ? path + strlen(real) : NULL;
    free(real);
    return rest;
}

/* As its owner would write it: from the working folder, or else from "~". */
static const char *shown_path(struct arena *arena, const char *path)
{
    const char *from_here = rest_after(path, "."), *from_home = rest_after(path, getenv("HOME"));
    if (from_here && *from_here && (!from_home || from_here > from_home))
        return from_here + 1;
    return from_home ? arena_format(arena, "~%s", from_home) : path;
}

static void take_one(struct sandbox_report *report, json_t *root, struct usual_files *usual)
{
    struct arena *arena = &report->arena;
    json_t *misfit, *deed, *damage, *paths, *why_open, *trouble, *hindrance, *path;
    int world, library_watches, changes_files, shares, is_cut_short;
    if (json_unpack(root, "[ibbbbooooo[oo]]", &world, &library_watches, &changes_files, &shares,
                    &is_cut_short, &misfit, &damage, &paths, &why_open, &trouble, &hindrance,
                    &deed))
        return;
    report->world = (enum world)world;
    report->library_watches = library_watches;
    report->changes_files |= changes_files;
    report->shares |= shares;
    report->is_cut_short |= is_cut_short;
    report->misfit = report->misfit.time ? report->misfit : deed_from_json(misfit);
    report->why_open = bytes_of_json(arena, why_open);
    report->trouble = report->trouble ? report->trouble : bytes_of_json(arena, trouble);
    report->hindrance = (struct hindrance){bytes_of_json(arena, hindrance), deed_from_json(deed)};
    for (size_t i = 0; i < json_array_size(damage); i++) {
        int is_removed;
        if (!json_unpack(json_array_get(damage, i), "[obo]", &path, &is_removed, &deed))
            VEC_PUSH(report->damage,
                     (struct damage){{shown_path(arena, bytes_of_json(arena, path)), is_removed},
                                     deed_from_json(deed)});
    }
    for (size_t i = 0; usual && i < json_array_size(paths); i++)
        usual_files_add(usual, (uint64_t)json_integer_value(json_array_get(paths, i)));
}

bool sandbox_report_take(struct sandbox_report *report, const char *path, struct usual_files *usual)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool has_any = false;
    for (json_t *root; (root = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); has_any = true) {
        take_one(report, root, usual);
        json_decref(root);
    }
    fclose(file);
    unlink(path);
    return has_any;
}

void sandbox_report_free(struct sandbox_report *report)
{
    VEC_FREE(report->damage);
    VEC_FREE(report->usual);
    arena_free(&report->arena);
    *report = (struct sandbox_report){0};
}
