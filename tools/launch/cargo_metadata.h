/* What cargo knows of the project around the current folder. */
#ifndef ENVRACE_TOOLS_LAUNCH_CARGO_METADATA_H
#define ENVRACE_TOOLS_LAUNCH_CARGO_METADATA_H

#include <jansson.h>

#include "base/base.h"

/* The cargo that started this tool, or else the one in PATH. */
const char *cargo_program(void);

/* The answer of `cargo metadata --no-deps`, which fetches and writes nothing. NULL with cargo's
 * complaint. The caller releases it. */
json_t *cargo_metadata(struct error *error);

/* The member whose manifest is the nearest to FOLDER, from there upwards; or NULL. */
json_t *cargo_metadata_package(const json_t *metadata, const char *folder);

/* The string at KEY of OBJECT, or "". */
const char *cargo_metadata_text(const json_t *object, const char *key);

#endif
