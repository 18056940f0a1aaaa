/*
 * os.environ is a copy of the environment, and reading it calls nothing in libc. So two methods of
 * its class are wrapped, in C, which adds no frame to a traceback.
 */
#ifndef ENVRACE_RUNTIME_EVENTS_PYTHON_ENVIRON_H
#define ENVRACE_RUNTIME_EVENTS_PYTHON_ENVIRON_H

/* Record its reads from now on. This allocates, so it is only for a hook that a built-in function
 * has called. It does nothing in another host, or the second time. */
void python_environ_follow(void);

#endif
