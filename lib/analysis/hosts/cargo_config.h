/* Cargo's configuration files: which apply to a folder, and the few settings that matter here. */
#ifndef ENVRACE_ANALYSIS_HOSTS_CARGO_CONFIG_H
#define ENVRACE_ANALYSIS_HOSTS_CARGO_CONFIG_H

#include "base/base.h"

struct cargo_config {
    const char *path;
    bool is_users; /* it is for all of the user's projects */
};

typedef VEC(struct cargo_config) cargo_config_list;

/*
 * The files that cargo reads when it starts in FOLDER, the one that wins first. HOME and CARGO_HOME
 * are those variables' values. Any of the three may be NULL. The paths live in ARENA.
 */
cargo_config_list cargo_config_files(struct arena *arena, const char *folder, const char *home,
                                     const char *cargo_home);

/* The text of the file at PATH, in ARENA; "" if it cannot be read. */
const char *cargo_config_text(struct arena *arena, const char *path);

/* What the [env] table of the file at PATH, or of one that it includes, gives NAME; or NULL. */
const char *cargo_config_variable(struct arena *arena, const char *path, const char *name);

typedef VEC(const char *) cargo_target_list;

/* The triples and cfg() expressions that TEXT, a file's or a --config's, gives a runner. */
cargo_target_list cargo_config_runner_targets(struct arena *arena, const char *text);

#endif
