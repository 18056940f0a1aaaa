#include "report/blind_spots/assurance.h"

#include <stdarg.h>
#include <stdio.h>

#include "trace/records.h"

enum {
    MOST_BLIND_SPOTS = 40
};

void assurance_limit(struct report *report, enum weight weight, const char *format, ...)
{
    char line[2 * RECORD_MAX_PATH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    bool is_first_cause = weight == VOIDS_ASSURANCE && report->complete;
    report->complete &= weight == LISTED;
    VEC_EACH (known, report->blind_spots) {
        if (strcmp(*known, line) == 0)
            return;
    }
    if (report->blind_spots.count < MOST_BLIND_SPOTS || is_first_cause)
        VEC_PUSH(report->blind_spots, arena_text(&report->arena, line));
}
