/*
 * What each party was seen to read in runs that hid nothing. A plain run can do whatever those did,
 * so they are the measure of what a control may show.
 */
#ifndef ENVRACE_RERUN_BLAME_PRECEDENTS_H
#define ENVRACE_RERUN_BLAME_PRECEDENTS_H

#include "rerun/outcome.h"

/*
 * Fingerprints differ between runs, so a value is known by its source: one of these, or else the
 * signature of the first write that gave it.
 */
enum {
    SOURCE_INHERITED,
    SOURCE_SET_UP,
    SOURCE_FIRST_THREAD /* the first change outside a test, which any thread may be the one to make
                         */
};

/* An access as it bears on one resource. umask() makes two, since it returns what it replaces. */
struct contact {
    const struct access *access;
    uint64_t source; /* of the value that it found, or wrote */
    bool writes;
    bool tries_to_write; /* if only as setenv does without overwrite */
    bool is_set_up;
};

typedef VEC(struct contact) contact_list;

/* All that bore on RESOURCE in IMAGE, in order, whether or not it was changed. The caller frees it.
 */
contact_list contacts_of(const struct image *image, const struct histories *histories,
                         const char *resource);

/* Zero-initialise it. */
struct precedents {
    struct map entries;
};

/* A reader is a thread's lineage, or one of these two. */
#define ANY_READER UINT64_C(0)

static inline uint64_t reader_of_test(const char *name)
{
    return ~hash_text(name); /* the hash itself is the lineage of the test's first thread */
}

struct precedent {
    uint64_t reader;
    const char *resource;
    uint64_t source;
    bool may_have_failed; /* else only runs in which the reader passed count */
};

/* RECORDED names the resources to watch. RERUN is a later run of it, or NULL for itself. */
void precedents_note(struct precedents *precedents, const struct races *recorded,
                     const struct rerun *rerun, bool command_failed);

/* Leaves it empty. */
void precedents_free(struct precedents *precedents);

/* Whether it passed with that value at every place where it reads, and wrote nothing of its own. */
bool precedent_is_whole(const struct precedents *precedents, struct precedent wanted);

/* The most calls in one run by which it found that value in the read with SIGNATURE. */
uint32_t precedent_calls(const struct precedents *precedents, struct precedent wanted,
                         uint64_t signature);

/* Equal for the reads that fill one cache, whichever test makes them. */
uint64_t cache_place(struct locksets *locksets, const struct access *read);
bool precedent_fills(const struct precedents *precedents, struct precedent wanted, uint64_t place);

/* Whether it has read the resource at all, with any value and any result. */
bool precedent_reads(const struct precedents *precedents, struct precedent wanted);

/*
 * Whether the reader may skip a write that would keep it from that value: it has made a set-up that
 * replaces it, or some test's first write was another in a rerun than in the recording. Only known
 * where reads are unseen.
 */
bool precedent_may_skip_write(const struct precedents *precedents, struct precedent wanted);

#endif
