/* How likely an inherited value is to be a secret. */
#ifndef ENVRACE_RERUN_MASK_SECRECY_H
#define ENVRACE_RERUN_MASK_SECRECY_H

enum secrecy {
    SECRECY_NONE,     /* a known setting, a common word or a path */
    SECRECY_POSSIBLE, /* nothing is known of it */
    SECRECY_LIKELY    /* it is named or shaped like a credential */
};

enum secrecy secrecy_of(const char *name, const char *value);

#endif
