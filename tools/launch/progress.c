#include "launch/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "output/inert.h"

#define SECONDS_BETWEEN_LINES 15.0 /* in a log, where each line stays */

struct progress progress_begin(void)
{
    const char *terminal = getenv("TERM");
    return (struct progress){.has_terminal = isatty(STDERR_FILENO) &&
                                             !(terminal && strcmp(terminal, "dumb") == 0),
                             .shown_at = clock_seconds()};
}

void progress_show(struct progress *progress, const struct rerun_request *request,
                   double seconds_left)
{
    double now = clock_seconds();
    progress->reruns++;
    if (progress->image != request->image) {
        progress->image = request->image;
        progress->image_started = now;
    }
    if (!progress->has_terminal && now - progress->shown_at < SECONDS_BETWEEN_LINES)
        return;
    progress->shown_at = now;
    struct arena arena = {0};
    fprintf(stderr, "%senvrace: rerun %zu, for %.24s", progress->has_terminal ? "\r\033[K" : "",
            progress->reruns, inert_line(&arena, request->resource ? request->resource : ""));
    const struct workload *work = &request->workload;
    if (work->done && work->orders_left) {
        double estimate = (now - progress->image_started) * (double)work->left / (double)work->done;
        fprintf(stderr, "; %zu orders queued, about %.0f s", work->orders_left,
                estimate < seconds_left ? estimate + 0.5 : seconds_left);
    }
    fputs(progress->has_terminal ? "" : "\n", stderr);
    arena_free(&arena);
}

void progress_end(const struct progress *progress)
{
    if (progress->has_terminal && progress->reruns)
        fputs("\r\033[K", stderr);
}
