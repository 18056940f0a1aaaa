/* The work of `envrace fix`: find the races, patch, and prove the patch or take it back. */
#ifndef ENVRACE_TOOLS_FIX_FIXER_H
#define ENVRACE_TOOLS_FIX_FIXER_H

#include "fix/checkout.h"
#include "fix/dependencies.h"
#include "fix/solo.h"

struct fixer {
    struct round_request request;
    bool applies; /* else the patch is only printed */
    struct workspace workspace;
    struct needs needs;
    struct leftovers leftovers;
    struct solos solos;
    struct dependencies dependencies;
    struct checkout checkout;
    struct patch patch;
    struct round first;         /* on the sources as they were */
    struct round latest;        /* on the patch, if that was applied and kept */
    struct test_time unpatched; /* in a sandbox too, which can double it */
    struct map broken_tests;    /* those that never pass without the patch */
    bool is_vetoed;             /* the patch did harm */
};

/* Run the first round and make the patch. No file gets it yet. */
bool fixer_plan(struct fixer *fixer, struct error *error);

/* Apply the patch and run more rounds until it stays the same. One that does harm is taken back. */
bool fixer_apply(struct fixer *fixer, struct error *error);

/* Put every file back and empty the patch, as is due after an error or an interrupt. */
bool fixer_take_back(struct fixer *fixer, struct error *error);

void fixer_free(struct fixer *fixer);

/* One line of progress, on stderr. */
void fixer_say(const char *format, ...) PRINTF_LIKE(1);

#endif
