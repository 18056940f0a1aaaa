#include "audit/sites.h"

const char *const audit_state_names[AUDIT_STATES] = {"unsound", "threaded", "alone", "not-run"};

const char *source_line_text(struct arena *arena, const struct source_line *place)
{
    return place->file       ? arena_format(arena, "%s:%u", place->file, place->line)
           : place->function ? place->function
                             : "(no line)";
}
