/* Which code can search the environment while a place writes it. */
#ifndef ENVRACE_AUDIT_READERS_H
#define ENVRACE_AUDIT_READERS_H

#include "audit/places.h"

/* Remembers the reads of each image. Zero-initialise it. */
struct readers {
    struct map by_image;
    VEC(struct image_readers *) all;
    struct arena arena;
};

/* The surest reader against any of WRITES, in the project's arena; or NULL. MET gets the write. */
const struct audit_reader *readers_find(struct readers *readers, struct project *project,
                                        const write_list *writes, const struct access **met);

void readers_free(struct readers *readers);

#endif
