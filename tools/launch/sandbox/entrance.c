#include "launch/sandbox/entrance.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/json_bytes.h"
#include "launch/process.h"
#include "launch/sandbox/trees.h"
#include "launch/system.h"
#include "trace/entrance.h"

#define REQUEST_NAME ENTRANCE_NAME ".request"
#define REPORT_NAME ENTRANCE_NAME ".report"

enum {
    STATUS_NOT_STARTED = 127
};

static bool write_request(const struct entrance *entrance, const char *path)
{
    const struct usual_files *usual = entrance->usual;
    json_t *hashes = json_array();
    VEC_EACH (hash, usual->hashes)
        json_array_append_new(hashes, json_integer((json_int_t)*hash));
    json_t *root = json_pack("[iIIo]", (int)entrance->world, (json_int_t)usual->from,
                             (json_int_t)usual->until, hashes);
    bool written = json_dump_file(root, path, JSON_COMPACT) == 0;
    json_decref(root);
    return written;
}

static bool read_request(const char *path, enum world *world, struct usual_files *usual)
{
    json_t *root = json_load_file(path, 0, NULL), *hashes = NULL;
    json_int_t from = 0, until = 0;
    int number = 0;
    bool is_whole = json_unpack(root, "[iIIo]", &number, &from, &until, &hashes) == 0;
    *world = (enum world)number;
    *usual = (struct usual_files){.from = from, .until = until};
    for (size_t i = 0; i < json_array_size(hashes); i++)
        usual_files_add(usual, (uint64_t)json_integer_value(json_array_get(hashes, i)));
    json_decref(root);
    return is_whole;
}

bool entrance_arrange(const struct entrance *entrance, struct environment *environment,
                      struct error *error)
{
    char *tool = system_own_path(), *link = must_format("%s/" ENTRANCE_NAME, entrance->scratch);
    char *request = must_format("%s/" REQUEST_NAME, entrance->scratch);
    bool is_ready = (tool && (symlink(tool, link) == 0 || errno == EEXIST) &&
                     write_request(entrance, request)) ||
                    error_set(error, "cannot write in %s: %s", entrance->scratch, strerror(errno));
    environment_set(environment, ENTRANCE_VARIABLE, link);
    environment_set(environment, ENTRANCE_PROGRAM_VARIABLE,
                    entrance->program ? entrance->program : "");
    free(request);
    free(link);
    free(tool);
    return is_ready;
}

void entrance_take_report(const char *scratch, struct sandbox_report *report,
                          struct usual_files *usual)
{
    char *path = must_format("%s/" REPORT_NAME, scratch);
    sandbox_report_take(report, path, usual);
    free(path);
}

static char *real_path_in(const char *variable)
{
    const char *path = getenv(variable);
    return path ? realpath(path, NULL) : NULL;
}

static _Noreturn void end_as(const struct process_result *result)
{
    if (result->signal) {
        signal(result->signal, SIG_DFL);
        raise(result->signal);
    }
    exit(result->status);
}

void entrance_take_over(char **argv)
{
    if (!argv[0] || !argv[1] || strcmp(path_base(argv[0]), ENTRANCE_NAME) != 0)
        return;
    char *scratch = path_parent(argv[0]);
    struct usual_files usual;
    struct sandbox_request sandbox = {
        .usual = &usual,
        .scratch = scratch,
        .report = must_format("%s/" REPORT_NAME, scratch),
        .passages = {real_path_in("ENVRACE_TRACE"), real_path_in("ENVRACE_TOOL")}};
    struct environment environment = {0};
    environment_copy(&environment, environ);
    environment_unset(&environment, ENTRANCE_VARIABLE);
    environment_unset(&environment, ENTRANCE_PROGRAM_VARIABLE);
    struct process_request request = {.program = argv[1],
                                      .arguments = argv + 2,
                                      .environment = environment.entries.items,
                                      .sandbox = &sandbox};
    struct process_result result;
    struct error error = {"its sandbox is gone"};
    /* The kernel would write a core file past the watch. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    process_catch_interrupts();
    if (read_request(must_format("%s/" REQUEST_NAME, scratch), &sandbox.world, &usual) &&
        process_run(&request, &result, &error))
        end_as(&result);
    fprintf(stderr, "envrace: %s: %s\n", argv[1], error.message);
    exit(STATUS_NOT_STARTED);
}
