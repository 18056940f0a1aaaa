/* Seeing that a spawned child is given a folder, and so does not inherit ours. */
#ifndef ENVRACE_RUNTIME_EVENTS_CHILD_FOLDER_H
#define ENVRACE_RUNTIME_EVENTS_CHILD_FOLDER_H

void child_folder_start(void);

/* The next child that this thread spawns will change to FOLDER as it starts. */
void child_folder_note(const char *folder);

#endif
