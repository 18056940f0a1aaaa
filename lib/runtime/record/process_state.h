/* What the process's shared state held when it was last changed, so that reads need not ask. */
#ifndef ENVRACE_RUNTIME_RECORD_PROCESS_STATE_H
#define ENVRACE_RUNTIME_RECORD_PROCESS_STATE_H

#include "runtime/core/state.h"

struct process_state {
    _Atomic uint64_t folder; /* fingerprints */
    _Atomic uint64_t umask;
    const char *_Atomic first_entry; /* of the environment, or NULL */
    char **_Atomic array;            /* environ */
};

extern OWN struct process_state process_state;

/* For whoever changes the environment, the folder or the umask without passing through a hook. The
 * thread is busy. */
void process_state_refresh(void);

/* The parts of that. The first must not run beside a write to the environment. */
void process_state_note_environment(void);
void process_state_note_folder(void);
void process_state_note_umask(unsigned mask);

#endif
