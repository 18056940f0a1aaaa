#include <string.h>

#include "output/text.h"

enum {
    MOST_READS = 5,
    PARTY_COLUMN = 34
};

static const char *use_line(struct labels *labels, const char *party,
                            const struct timeline_event *event)
{
    const struct report_access *access = &event->access;
    struct arena *arena = &labels->arena;
    const char *name = inert_line(arena, party);
    size_t width = inert_width(name);
    const char *place = "";
    if (access->depth)
        place = arena_format(arena, "%s  ", labels_call_path(labels, access));
    return arena_format(arena, "  %-5s %s%*s  %s(%s)%s\n", inert_line(arena, labels_verb(access)),
                        name, width < PARTY_COLUMN ? (int)(PARTY_COLUMN - width) : 0, "",
                        inert_line(arena, place), inert_line(arena, labels_locks(labels, access)),
                        event->in_memory_race ? "  in a memory race" : "");
}

/* Every write is listed, since each is a set_var to remove; reads only up to MOST. */
static void write_uses(FILE *out, struct labels *labels, const struct variable_use *variable,
                       bool writes, size_t most)
{
    struct map seen = {0};
    size_t lines = 0;
    for (size_t l = 0; l < variable->lane_count; l++) {
        const struct timeline_lane *lane = &variable->lanes[l];
        for (size_t e = 0; e < lane->event_count; e++) {
            if (lane->events[e].access.writes != writes)
                continue;
            const char *line = use_line(labels, lane->party, &lane->events[e]);
            void **place = map_place(&seen, line, strlen(line));
            if (!*place && lines++ < most)
                fputs(line, out);
            *place = &seen;
        }
    }
    if (lines > most)
        fprintf(out, "  and %s\n", labels_count(labels, lines - most, "more read"));
    map_free(&seen);
}

static void write_variable(FILE *out, struct labels *labels, const struct variable_use *variable)
{
    struct arena *arena = &labels->arena;
    fprintf(out, "%s: %s", inert_line(arena, variable->name), labels_state(variable->state));
    if (variable->guards.count)
        fprintf(out, "%s %s", variable->state == VARIABLE_GUARDED ? " by" : ", partly under",
                inert_line(arena, labels_list(labels, &variable->guards, SIZE_MAX)));
    if (variable->program)
        fprintf(out, ", in %s", inert_line(arena, path_base(variable->program)));
    fputc('\n', out);
    write_uses(out, labels, variable, true, SIZE_MAX);
    write_uses(out, labels, variable, false, labels->options->verbose ? SIZE_MAX : MOST_READS);
    fputc('\n', out);
}

void text_write_variables(FILE *out, struct labels *labels)
{
    VEC(const char *) only_read = {0};
    size_t listed = 0;
    VEC_EACH (variable, labels->report->variables) {
        if (variable->state != VARIABLE_READ_ONLY || labels->options->verbose) {
            write_variable(out, labels, variable);
            listed++;
        } else if (!only_read.count || strcmp(VEC_LAST(only_read), variable->name) != 0) {
            VEC_PUSH(only_read, variable->name);
        }
    }
    if (!listed)
        fputs("no write to a variable was recorded\n\n", out);
    if (only_read.count) {
        struct texts names = {only_read.items, only_read.count};
        fprintf(out, "only read: %s\n\n",
                inert_line(&labels->arena, labels_list(labels, &names, SIZE_MAX)));
    }
    VEC_FREE(only_read);
}
