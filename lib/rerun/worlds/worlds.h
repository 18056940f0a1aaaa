/*
 * Which world each test needs, and which damage is a forced order's. Both are found by experiment:
 * a test that fails or does damage is run once more, with nothing forced.
 */
#ifndef ENVRACE_RERUN_WORLDS_WORLDS_H
#define ENVRACE_RERUN_WORLDS_WORLDS_H

#include "rerun/outcome.h"
#include "rerun/tasks.h"

/* Zero-initialise the rest. */
struct worlds {
    const struct image *image;
    const struct histories *histories; /* the recording's */
    struct tasks *tasks;

    /* Runs SCHEDULE in WORLD, or returns NULL once no more reruns can be made. */
    struct rerun *(*run)(void *context, const struct schedule *schedule, enum world world);
    void (*release)(void *context, struct rerun *rerun);
    void *context;

    bool is_all_open; /* the machine has no other world, and a test has needed all of this one */
    struct map standings;    /* by test */
    struct map usual_damage; /* by path: how often it was done with nothing forced */
    struct arena arena;
};

/* The most closed world in which all of SCHEDULE's tests are thought to work. */
enum world worlds_choose(struct worlds *worlds, const struct schedule *schedule);

/*
 * Learn from RERUN. False if one of its tests needs a more open
 * world, so that it shows nothing. Otherwise a test that did damage is made to count as failed.
 */
bool worlds_review(struct worlds *worlds, struct rerun *rerun);

/* Whether TEST, or for NULL the program, has passed in any rerun. */
bool worlds_has_passed(struct worlds *worlds, const char *test);

/* Why the reruns of TEST, or for NULL of the program, can clear no race; or NULL. */
const char *worlds_doubt(struct worlds *worlds, const struct party *test);

void worlds_free(struct worlds *worlds);

#endif
