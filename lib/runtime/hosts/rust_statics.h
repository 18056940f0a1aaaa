/* Which statics are worth sampling, by their names. */
#ifndef ENVRACE_RUNTIME_HOSTS_RUST_STATICS_H
#define ENVRACE_RUNTIME_HOSTS_RUST_STATICS_H

enum static_rank {
    RANK_STD_LOCK,
    RANK_LIKELY,
    RANK_POSSIBLE,
    RANK_NEVER
};

enum static_rank rust_statics_rank(const char *mangled);

#endif
