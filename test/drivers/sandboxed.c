/*
 * sandboxed COPIES USUAL... -- COMMAND...: run COPIES of COMMAND at once, each in a sandbox that
 * takes the USUAL paths for those that a plain run makes. Prints what each did, as JSON. With
 * COMPANY in the environment, a copy is cut short before it shares anything with the others.
 */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "launch/process.h"
#include "launch/sandbox/report.h"
#include "launch/scratch.h"

struct copy {
    char report[256];
    struct sandbox_request sandbox;
    struct process_request request;
};

static json_t *finish(struct process *process, const struct copy *copy)
{
    struct process_result result;
    struct sandbox_report report = {0};
    struct error error = {0};
    process_finish(process, &result, &error);
    sandbox_report_take(&report, copy->report, NULL);
    json_t *damage = json_object();
    VEC_EACH (each, report.damage)
        json_object_set_new(damage, each->file.path,
                            json_string(each->file.is_removed ? "removed" : "changed"));
    json_t *all =
        json_pack("{si ss? sb sb sb sb so ss}", "status", result.status, "output", result.output,
                  "closed", report.world == WORLD_CLOSED, "misfit", report.misfit.time != 0, "cut",
                  report.is_cut_short, "hindered", report.hindrance.what != NULL, "damage", damage,
                  "trouble", report.trouble ? report.trouble : error.message);
    sandbox_report_free(&report);
    free(result.output);
    return all;
}

int main(int argc, char **argv)
{
    struct usual_files usual = {0};
    struct error error;
    int at = 2;
    for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
        usual_files_add(&usual, usual_files_hash(argv[at], USUALLY_CHANGED));
        usual_files_add(&usual, usual_files_hash(argv[at], USUALLY_MADE));
    }
    char *scratch = at + 1 < argc ? scratch_create(&error) : NULL;
    if (!scratch)
        return 2;
    size_t count = strtoul(argv[1], NULL, 10);
    struct copy *copies = must_allocate(count, sizeof *copies);
    struct process **processes = must_allocate(count, sizeof(struct process *));
    struct used_names *names = getenv("COMPANY") ? used_names_new() : NULL;
    for (size_t i = 0; i < count; i++) {
        struct copy *copy = &copies[i];
        snprintf(copy->report, sizeof copy->report, "%s/report-%zu", scratch, i);
        copy->sandbox = (struct sandbox_request){.has_company = names,
                                                 .names = names,
                                                 .usual = &usual,
                                                 .scratch = scratch,
                                                 .report = copy->report};
        copy->request = (struct process_request){
            .arguments = argv + at + 1, .quiet = true, .time_limit = 60, .sandbox = &copy->sandbox};
        processes[i] = process_start(&copy->request);
    }
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++) {
        process_await(&processes[i], 1, false);
        json_array_append_new(all, finish(processes[i], &copies[i]));
    }
    json_dumpf(all, stdout, 0);
    json_decref(all);
    used_names_free(names);
    free(processes);
    free(copies);
    usual_files_free(&usual);
    scratch_remove(scratch);
    return 0;
}
