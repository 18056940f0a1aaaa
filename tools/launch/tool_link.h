/* What the library tells this tool through a named pipe, so that it never reaches a disk. */
#ifndef ENVRACE_TOOLS_LAUNCH_TOOL_LINK_H
#define ENVRACE_TOOLS_LAUNCH_TOOL_LINK_H

#include "analysis/model/model.h"
#include "rerun/mask/mask.h"

/* How a process was started. */
struct launch {
    const char *executable;
    const char *folder;
    char **arguments;
    char **environment;
    unsigned terminals; /* bit N: descriptor N was one, up to 2 */
};

struct inbox {
    int fd;
    const char *path;
    bool is_recording;   /* else launches are ignored, since reruns number their images anew */
    struct map launches; /* by image */
    VEC(struct secret) written; /* by reruns */
    struct map digests;         /* of written values, by fingerprint */
    VEC(uint32_t) reached;      /* the keys of plans, until someone empties it */
    VEC(struct unfinished) unfinished;
    struct arena arena;
};

bool inbox_open(struct inbox *inbox, const char *scratch, struct error *error);
void inbox_close(struct inbox *inbox);

/* Take all that is waiting. CONTEXT is the inbox, as for process_request.on_readable. */
void inbox_receive(void *context);

/* NULL if it is not known. */
const struct launch *inbox_launch(const struct inbox *inbox, const struct image *image);

#endif
