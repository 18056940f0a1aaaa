/* C++ sets a function's static up on the first call, so what that reads is read once for all. */
#ifndef ENVRACE_RUNTIME_HOOKS_CXX_STATICS_H
#define ENVRACE_RUNTIME_HOOKS_CXX_STATICS_H

/* From now on, mark the accesses that such a set-up makes. Called once. */
void cxx_statics_follow(void);

#endif
