/* The post-mortem, with which a report opens. */
#include <inttypes.h>

#include "output/text.h"

enum {
    MOST_EARLIER_WRITES = 4
};

static const char MARGIN[] = "             ";

static void write_row(struct text_page *page, const char *style, const char *label,
                      const char *text)
{
    page_pad(page, 2);
    page_put(page, style, label);
    page_pad(page, strlen(MARGIN));
    page_flow(page, NULL, text, MARGIN);
    page_end_line(page);
}

static void write_call(struct text_page *page, const char *style, const char *label,
                       const struct report_access *call, const char *when)
{
    struct labels *labels = page->labels;
    const char *inside =
        call->through ? arena_format(&labels->arena, " inside %s", call->through) : "";
    write_row(page, style, label,
              arena_format(&labels->arena, "%s of %s%s, in %s%s", call->op, call->variable, inside,
                           call->party, when));
    write_row(page, NULL, "", labels_call_path(labels, call));
}

static const char *age_text(struct labels *labels, uint64_t nanoseconds)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}, {1e-3, "ms"}};
    double seconds = (double)nanoseconds / 1e9;
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds < units[unit].seconds)
        unit++;
    return arena_format(&labels->arena, ", %.1f %s before", seconds / units[unit].seconds,
                        units[unit].name);
}

static void write_writes(struct text_page *page, const struct crash *crash)
{
    size_t earlier = 0, most = page_limit(page, MOST_EARLIER_WRITES);
    for (const struct crash_write *write = crash->writes;
         write < crash->writes + crash->write_count; write++) {
        if (write->access.in_flight)
            write_call(page, RED, "in flight", &write->access, "");
        else if (write->is_culprit)
            write_call(page, RED, "left by", &write->access, age_text(page->labels, write->age));
        else if (earlier++ < most)
            write_call(page, DIM, "earlier", &write->access, age_text(page->labels, write->age));
    }
    if (earlier > most)
        write_row(page, NULL, "",
                  arena_format(&page->labels->arena, "and %zu more; --verbose lists them",
                               earlier - most));
}

void text_write_crash(struct text_page *page, const struct crash *crash)
{
    struct labels *labels = page->labels;
    const char *time = labels_time(labels, crash->time);
    page_put(page, RED, "crash:");
    page_put(page, NULL, " ");
    page_flow(page, BOLD,
              arena_format(&labels->arena, "%s (pid %" PRIu32 ") ended inside %s%s%s",
                           path_base(crash->program), crash->pid, crash->call.op,
                           time ? "; its last record is from " : "", time ? time : ""),
              "    ");
    page_end_line(page);
    page_end_line(page);
    write_call(page, BOLD, "call", &crash->call, "");
    write_writes(page, crash);
    write_row(page, BOLD, "why", crash->reason);
    if (crash->later_run)
        write_row(page, BOLD, "since",
                  arena_format(&labels->arena,
                               "run %" PRIu32 " has followed; --run %" PRIu32
                               " shows the crashed run alone",
                               crash->later_run, crash->run));
    page_end_line(page);
}
