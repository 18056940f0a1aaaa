#include "fix/enclosure.h"

#include "launch/preload.h"
#include "launch/process_request.h"

bool enclosure_arrange(const struct enclosure *enclosure, struct environment *environment,
                       struct error *error)
{
    /* Any test may be in the run, and an open world suits them all. */
    struct entrance entrance = {enclosure->scratch, WORLD_OPEN, &enclosure->usual, NULL};
    /* It is the library that moves a test binary in, and it does nothing without a trace. */
    char *trace = must_format("%s/unread.bin", enclosure->scratch);
    environment_copy(environment, environ);
    environment_set(environment, "ENVRACE_TRACE", trace);
    free(trace);
    return preload_arrange(environment, enclosure->command, enclosure->scratch, error) &&
           entrance_arrange(&entrance, environment, error);
}
