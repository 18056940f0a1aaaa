#include "launch/sandbox/sandbox.h"

pid_t sandbox_fork(struct sandbox *sandbox, const struct process_request *request)
{
    *sandbox = (struct sandbox){.journal.request = request->sandbox, .fd = -1};
    sandbox->report.trouble = "no rerun can be kept from changing files here";
    return -1;
}

void sandbox_serve(struct sandbox *sandbox)
{
    (void)sandbox;
}
