#include "options/settings.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/text_file.h"
#include "launch/cargo_metadata.h"
#include "options/option_table.h"

struct setting {
    const char *name;
    const json_t *value;
    const char *folder; /* of its manifest */
};

struct settings {
    unsigned subcommand;
    const char *current_folder;
    json_t *metadata;
    VEC(struct setting) all;
    struct options *options;
    struct arena *arena;
};

static struct setting *find_setting(const struct settings *settings, const char *name)
{
    VEC_EACH (setting, settings->all)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

/* The row by which the setting NAME serves one of SUBCOMMANDS; or NULL. */
static const struct option_row *row_of_setting(const char *name, unsigned subcommands)
{
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row->has_setting && row->subcommands & subcommands && option_row_is(row, name))
            return row;
    }
    return NULL;
}

/* Errs towards yes. A project that has no settings needs no cargo, and does not wait for one. */
static bool may_hold_settings(const char *manifest)
{
    static const char key[] = "(^|[^[:alnum:]_-])envrace[\"']?[ \t]*[].=]";
    struct error ignored;
    char *text = text_file_read(manifest, &ignored);
    regex_t pattern;
    bool found = text && strstr(text, "metadata");
    if (found && regcomp(&pattern, key, REG_EXTENDED | REG_NOSUB) == 0) {
        found = regexec(&pattern, text, 0, NULL, 0) == 0;
        regfree(&pattern);
    }
    free(text);
    return found;
}

static bool is_one_value(const struct option_row *row, const json_t *value)
{
    if (!row->placeholder)
        return json_is_boolean(value);
    const char *text = json_string_value(value);
    return text ? *text : !option_row_takes_path(row) && json_is_number(value);
}

static bool check_value(const struct option_row *row, const json_t *value, const char *where,
                        struct error *error)
{
    bool fits = is_one_value(row, value);
    if (json_is_array(value) && row->placeholder && !option_row_is(row, "trace")) {
        fits = true;
        for (size_t i = 0; i < json_array_size(value); i++)
            fits &= is_one_value(row, json_array_get(value, i));
    }
    return fits || error_set(error, "%s: the setting `%s` takes %s", where, row->name,
                             !row->placeholder            ? "true or false"
                             : option_row_takes_path(row) ? "a path in quotes"
                                                          : "a string or a number");
}

static bool refuse_name(struct settings *settings, const char *name, const char *where,
                        struct error *error)
{
    if (option_table_find(name, FOR_ALL))
        return error_set(error, "%s: `%s` cannot be a setting; give --%s when it is wanted", where,
                         name, name);
    const char *known = NULL;
    for (const struct option_row *row = option_table; row->name; row++) {
        if (row == row_of_setting(row->name, FOR_ALL))
            known = known ? arena_format(settings->arena, "%s, %s", known, row->name) : row->name;
    }
    return error_set(error, "%s: unknown setting `%s`; the settings are %s", where, name, known);
}

/* OWNER is cargo's object for the workspace or a package. Its settings replace earlier ones. */
static bool take_table(struct settings *settings, const json_t *owner, const char *kind,
                       const char *manifest, struct error *error)
{
    json_t *table = json_object_get(json_object_get(owner, "metadata"), "envrace");
    const char *where = arena_format(settings->arena, "%s: [%s.metadata.envrace]", manifest, kind);
    const char *folder =
        arena_format(settings->arena, "%.*s", (int)(path_base(manifest) - manifest), manifest);
    if (table && !json_is_object(table))
        return error_set(error, "%s must be a table", where);
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at)) {
        const char *name = json_object_iter_key(at);
        struct setting setting = {name, json_object_iter_value(at), folder};
        const struct option_row *row = row_of_setting(name, FOR_ALL);
        if (!row)
            return refuse_name(settings, name, where, error);
        if (!check_value(row, setting.value, where, error))
            return false;
        struct setting *earlier = find_setting(settings, name);
        if (earlier)
            *earlier = setting;
        else
            VEC_PUSH(settings->all, setting);
    }
    return true;
}

static bool read_settings(struct settings *settings, struct error *error)
{
    const char *folder = folders_find_upwards(settings->arena, settings->current_folder,
                                              "Cargo.toml", may_hold_settings);
    if (!folder)
        return true;
    struct error cause;
    settings->metadata = cargo_metadata(&cause);
    if (!settings->metadata)
        return error_set(error,
                         "cannot read the settings in %s/Cargo.toml (ENVRACE_SETTINGS=0 does "
                         "without them): %s",
                         folder, cause.message);
    const char *root = arena_format(settings->arena, "%s/Cargo.toml",
                                    cargo_metadata_text(settings->metadata, "workspace_root"));
    const json_t *package = cargo_metadata_package(settings->metadata, settings->current_folder);
    return take_table(settings, settings->metadata, "workspace", root, error) &&
           take_table(settings, package, "package", cargo_metadata_text(package, "manifest_path"),
                      error);
}

/*
 * A relative path starts at its manifest, and target/ is wherever cargo builds. Reports name the
 * path, so it is kept short where it can be.
 */
static const char *path_of(struct settings *settings, const struct setting *setting,
                           const char *path)
{
    if (path[0] == '/' || strcmp(path, "-") == 0)
        return arena_text(settings->arena, path);
    const char *target = cargo_metadata_text(settings->metadata, "target_directory");
    const char *absolute =
        starts_with(path, "target/")
            ? arena_format(settings->arena, "%s%s", target, path + strlen("target"))
            : arena_format(settings->arena, "%s%s", setting->folder, path);
    const char *here = arena_format(settings->arena, "%s/", settings->current_folder);
    return starts_with(absolute, here) ? absolute + strlen(here) : absolute;
}

/* Through the variable, it also reaches the subcommands that have no --trace. */
static bool apply_trace(struct settings *settings, const struct setting *setting,
                        struct error *error)
{
    const char *chosen = getenv("ENVRACE_TRACE");
    if (chosen && *chosen)
        return true;
    const char *path = path_of(settings, setting, json_string_value(setting->value));
    setenv("ENVRACE_TRACE", path, 1);
    return settings->subcommand & (FOR_REPORT | FOR_PACK | FOR_REPLAY) ||
           folders_create_above(path, error);
}

static bool add_value(struct settings *settings, const struct setting *setting,
                      const struct option_row *row, const json_t *value, struct error *error)
{
    struct given_option given = {.row = row, .is_setting = true};
    const char *text = json_string_value(value);
    if (text)
        given.value = option_row_takes_path(row) ? path_of(settings, setting, text)
                                                 : arena_text(settings->arena, text);
    else if (json_is_number(value))
        given.value = arena_format(settings->arena, "%.15g", json_number_value(value));
    else if (!json_is_true(value))
        return true;
    VEC_PUSH(settings->options->given, given);
    /* A fresh checkout has no target/ yet. */
    return !option_row_is(row, "output") || folders_create_above(given.value, error);
}

static bool is_overridden(const struct options *flags, const struct setting *setting)
{
    const char *name = setting->name;
    if (options_have_flag(flags, name))
        return true;
    /* One format must not land in another's file. */
    if (strcmp(name, "output") == 0)
        return options_have_flag(flags, "format");
    if (strcmp(name, "format") == 0)
        return options_have_flag(flags, "output") && json_array_size(setting->value) > 1;
    /* These two read their own file, and a first baseline does not exist yet. */
    return strcmp(name, "baseline") == 0 && (options_have_flag(flags, "write-baseline") ||
                                             options_have_flag(flags, "prune-baseline"));
}

static bool apply(struct settings *settings, const struct setting *setting, struct error *error)
{
    if (strcmp(setting->name, "trace") == 0)
        return apply_trace(settings, setting, error);
    const struct option_row *row = row_of_setting(setting->name, settings->subcommand);
    bool added = !row || add_value(settings, setting, row, setting->value, error);
    for (size_t i = 0; row && added && i < json_array_size(setting->value); i++)
        added = add_value(settings, setting, row, json_array_get(setting->value, i), error);
    return added;
}

static bool apply_all(struct settings *settings, struct error *error)
{
    struct options flags = *settings->options;
    settings->options->given = (struct options){0}.given;
    bool applied = true;
    VEC_EACH (setting, settings->all)
        applied = applied && (is_overridden(&flags, setting) || apply(settings, setting, error));
    VEC_EACH (flag, flags.given)
        VEC_PUSH(settings->options->given, *flag);
    VEC_FREE(flags.given);
    return applied;
}

bool settings_add(struct options *options, unsigned subcommand, struct arena *arena,
                  struct error *error)
{
    const char *choice = getenv("ENVRACE_SETTINGS");
    if ((choice && strcmp(choice, "0") == 0) || subcommand & (FOR_INIT | FOR_DOCTOR))
        return true;
    char *current_folder = getcwd(NULL, 0);
    struct settings settings = {.subcommand = subcommand,
                                .current_folder = current_folder,
                                .options = options,
                                .arena = arena};
    bool added =
        !current_folder || (read_settings(&settings, error) && apply_all(&settings, error));
    json_decref(settings.metadata);
    VEC_FREE(settings.all);
    free(current_folder);
    return added;
}
