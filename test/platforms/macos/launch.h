/* Linux cannot start a Mach-O program, so every exec asks here what to start instead. */
#ifndef ENVRACE_TEST_MACOS_LAUNCH_H
#define ENVRACE_TEST_MACOS_LAUNCH_H

enum {
    LAUNCH_MOST_WORDS = 256
};

struct launch {
    const char *program;
    char *const *arguments;
    const char *words[LAUNCH_MOST_WORDS];
};

/* The loader under qemu if PROGRAM is the path of a Mach-O file; else PROGRAM as it is. */
void launch_prepare(struct launch *launch, const char *program, char *const *arguments);

#endif
