#include "launch/sandbox/once.h"

bool sandbox_run_once(struct process_request request, const char *scratch, const char *passage,
                      struct process_result *result, struct sandbox_report *report,
                      struct error *error)
{
    char *path = must_format("%s/once.report", scratch);
    struct sandbox_report unwanted = {0};
    report = report ? report : &unwanted;
    request.sandbox = &(struct sandbox_request){.usual = &(struct usual_files){0},
                                                .scratch = scratch,
                                                .report = path,
                                                .passages = {passage}};
    bool ran = process_run(&request, result, error);
    sandbox_report_take(report, path, NULL);
    ran = report->trouble ? error_set(error, "%s", report->trouble) : ran;
    sandbox_report_free(&unwanted);
    free(path);
    return ran;
}
