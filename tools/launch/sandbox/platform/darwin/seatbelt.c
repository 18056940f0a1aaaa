#include "launch/sandbox/platform/darwin/seatbelt.h"

#include <stdio.h>

/* In libSystem, but in no public header. /usr/bin/sandbox-exec would drop DYLD_*. */
int sandbox_init_with_parameters(const char *profile, uint64_t flags, const char *const *parameters,
                                 char **cause);
char *sandbox_extension_issue_file(const char *class, const char *path, uint32_t flags);

#define EXTENSION_CLASS "com.apple.app-sandbox.read-write"

/* The last rule that matches decides. A new hard link would give a kept file a writable name.
 * ps is setuid, and no such program may start behind the walls. */
static const char profile[] =
    "(version 1)"
    "(allow default)"
    "(deny file-write* file-link)"
    "(allow file-write* file-link (extension \"" EXTENSION_CLASS "\"))"
    "(allow file-write* (subpath \"/dev\"))"
    "(allow file-write-data (vnode-type FIFO) (literal (param \"A\")) (literal (param \"B\")))"
    "(allow process-exec (with no-sandbox) (literal \"/bin/ps\"))";

_Static_assert(SANDBOX_PASSAGES == 2, "the profile has a parameter for each");

bool seatbelt_enter(const struct sandbox_request *request, struct error *error)
{
    const char *const *passages = request->passages;
    const char *const parameters[] = {"A", passages[0] ? passages[0] : "/dev/null", "B",
                                      passages[1] ? passages[1] : "/dev/null", NULL};
    char *cause = NULL;
    return sandbox_init_with_parameters(profile, 0, parameters, &cause) == 0 ||
           error_set(error, "cannot start Seatbelt, as inside another sandbox: %s",
                     cause ? cause : "no reason is given");
}

bool seatbelt_issue(const char *path, char *token, size_t size)
{
    char *issued = sandbox_extension_issue_file(EXTENSION_CLASS, path, 0);
    bool fits = issued && (size_t)snprintf(token, size, "%s", issued) < size;
    free(issued);
    return fits;
}
