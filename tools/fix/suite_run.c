#include "fix/suite_run.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "common/status.h"
#include "common/usage.h"
#include "fix/capture.h"
#include "output/inert.h"

/*
 * With a lock, tests take turns, but one still ends every so often. So a binary that says nothing
 * for several times its whole earlier run is stuck. A build may take any time, unless the command
 * hides libtest's output, when there is only the whole to go by.
 */
enum {
    SILENCE_SECONDS = 10,
    SILENCE_FACTOR = 4,
    UNSEEN_SECONDS = 600,
    UNSEEN_FACTOR = 10
};

struct follower {
    const struct suite_request *request;
    struct suite_run *run;
    double start;
    double binary_start;
    bool in_binary;
    bool in_failures;
    size_t listed_from;       /* the failures of earlier binaries */
    VEC(const char *) errors; /* the lines from the first error on, while no test has started */
};

static void end_binary(struct follower *follower)
{
    struct suite_run *run = follower->run;
    double seconds = clock_seconds() - follower->binary_start;
    if (follower->in_binary && seconds > run->longest_binary)
        run->longest_binary = seconds;
    follower->in_binary = follower->in_failures = false;
    follower->listed_from = run->failures.count;
}

static bool starts_binary(const char *line)
{
    const char *count = starts_with(line, "running ") ? line + strlen("running ") : "";
    size_t digits = strspn(count, "0123456789");
    return digits && starts_with(count + digits, " test");
}

/* LINE without its colours, and without the progress bars that it was written over. Free it. */
static char *plain_text(const char *line)
{
    char *text = must_allocate(strlen(line) + 1, 1), *to = text;
    for (const char *at = line; *at; at++) {
        if (*at == '\033' && (at[1] == '[' || at[1] == '(')) {
            at += 2 + strspn(at + 2, "0123456789;?");
            at -= !*at;
        } else if (*at == '\r' && at[1] != '\n') {
            to = text;
        } else if (*at != '\017') { /* some terminals' reset ends with it */
            *to++ = *at;
        }
    }
    *to = '\0';
    return text;
}

/* libtest has two sections of this name. The last lists the tests, so each starts the list anew. */
static void follow_text(struct follower *follower, const char *line)
{
    struct suite_run *run = follower->run;
    if (starts_binary(line)) {
        follower->binary_start = follower->in_binary ? follower->binary_start : clock_seconds();
        follower->in_binary = true;
        run->binaries++;
    } else if (starts_with(line, "failures:")) {
        follower->in_failures = true;
        run->failures.count = follower->listed_from;
    } else if (follower->in_failures && starts_with(line, "    ")) {
        const char *name = line + strlen("    ");
        /* A doctest's name ends in its line, which the patch may move. */
        const char *place = strstr(name, " (line ");
        size_t length = place ? (size_t)(place - name) : strcspn(name, "\r\n");
        VEC_PUSH(run->failures, arena_format(&run->arena, "%.*s", (int)length, name));
    } else if (starts_with(line, "test result: ")) {
        const char *time = strstr(line, "finished in ");
        run->time.seconds += time ? strtod(time + strlen("finished in "), NULL) : 0;
        run->time.binaries++;
        end_binary(follower);
    } else if (follower->in_binary && strstr(line, "process didn't exit successfully")) {
        VEC_PUSH(run->failures, "");
        end_binary(follower);
    } else {
        follower->in_failures = false;
    }
}

/* Only cargo's last word tells a compiler's errors from those of a test with its own harness. */
static void outline(struct follower *follower, const char *line, const char *text)
{
    if (!follower->in_binary && starts_with(text, "envrace"))
        fputs(line, stderr);
    else if (!follower->run->binaries && (follower->errors.count || starts_with(text, "error")))
        VEC_PUSH(follower->errors, arena_text(&follower->run->arena, line));
    if (!starts_with(text, "error: could not compile"))
        return;
    VEC_EACH (error, follower->errors)
        fputs(*error, stderr);
    follower->errors.count = 0;
}

static void follow_line(struct capture *capture, const char *line)
{
    struct follower *follower = capture->context;
    const struct suite_request *request = follower->request;
    bool is_hidden = request->hidden && strstr(line, request->hidden);
    char *text = plain_text(line);
    if (!is_hidden && request->shown == SHOWN_ALL)
        fputs(line, stderr);
    else if (!is_hidden && request->shown == SHOWN_OUTLINE)
        outline(follower, line, text);
    follow_text(follower, text);
    free(text);
}

static void name_failures(struct suite_run *run)
{
    VEC_EACH (test, run->failures) {
        if (**test)
            complain("envrace fix", "%s failed", inert_line(&run->arena, *test));
    }
}

static void move_time_limit(struct capture *capture)
{
    const struct follower *follower = capture->context;
    const struct suite_run *earlier = follower->request->earlier;
    double *limit = &capture->request.time_limit;
    if (earlier && !earlier->binaries)
        *limit = UNSEEN_SECONDS + UNSEEN_FACTOR * earlier->seconds;
    else if (earlier && follower->in_binary)
        *limit = clock_seconds() - follower->start + SILENCE_SECONDS +
                 SILENCE_FACTOR * earlier->longest_binary;
    else
        *limit = 0;
}

static bool run_enclosed(struct enclosure *enclosure, struct capture *capture,
                         struct process_result *result, struct suite_run *run, struct error *error)
{
    struct environment environment = {0};
    bool ran = enclosure_arrange(enclosure, &environment, error);
    capture->request.environment = environment.entries.items;
    ran = ran && capture_run(capture, result, error);
    entrance_take_report(enclosure->scratch, &run->sandboxes, &enclosure->usual);
    environment_free(&environment);
    return run->sandboxes.trouble ? error_set(error, "%s", run->sandboxes.trouble) : ran;
}

bool suite_run(const struct suite_request *request, struct suite_run *run, struct error *error)
{
    *run = (struct suite_run){0};
    struct follower follower = {.request = request, .run = run, .start = clock_seconds()};
    struct capture capture = {.request = {.arguments = request->arguments},
                              .terminal =
                                  request->reverses_terminal ? TERMINAL_REVERSED : TERMINAL_AS_USER,
                              .on_line = follow_line,
                              .on_bytes = move_time_limit,
                              .context = &follower};
    struct process_result result = {0};
    run->at_terminal = capture_has_terminal(capture.terminal);
    move_time_limit(&capture);
    bool ran = request->enclosure ? run_enclosed(request->enclosure, &capture, &result, run, error)
                                  : capture_run(&capture, &result, error);
    VEC_FREE(follower.errors);
    if (!ran)
        return false;
    run->status = result.status;
    run->hung = result.timed_out;
    run->seconds = clock_seconds() - follower.start;
    bool is_verdict = request->through_envrace &&
                      (run->status == STATUS_RACES || run->status == STATUS_INCOMPLETE);
    if (!run->status)
        run->failures.count = 0;
    else if (!run->failures.count && (!is_verdict || follower.in_binary))
        VEC_PUSH(run->failures, "");
    end_binary(&follower);
    if (request->shown == SHOWN_OUTLINE)
        name_failures(run);
    return true;
}

bool suite_run_failed(const struct suite_run *run, const char *test)
{
    VEC_EACH (failure, run->failures) {
        if (strcmp(*failure, test) == 0)
            return true;
    }
    return false;
}

const char *suite_run_name_failures(const struct suite_run *run, struct arena *arena)
{
    enum {
        MOST_NAMED = 3
    };
    size_t count = run->failures.count;
    if (!count || suite_run_failed(run, ""))
        return NULL;
    const char *names = arena_text(arena, run->failures.items[0]);
    for (size_t i = 1; i < count && i < MOST_NAMED; i++)
        names = arena_format(arena, "%s, %s", names, run->failures.items[i]);
    if (count > MOST_NAMED)
        names = arena_format(arena, "%s and %zu more", names, count - MOST_NAMED);
    return inert_line(arena, names);
}

void suite_run_free(struct suite_run *run)
{
    VEC_FREE(run->failures);
    sandbox_report_free(&run->sandboxes);
    arena_free(&run->arena);
}
