/* What `envrace audit` needs to know of an access, and cannot find out afterwards. */
#ifndef ENVRACE_RUNTIME_EVENTS_AUDIT_H
#define ENVRACE_RUNTIME_EVENTS_AUDIT_H

/* Call as the library attaches. */
void audit_start(void);

/* Call before each write of a variable, with other writers kept out. Returns ACCESS_ALONE,
 * ACCESS_AMONG_THREADS or 0. */
unsigned audit_write(void);

#endif
