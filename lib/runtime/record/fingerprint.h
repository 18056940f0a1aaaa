/* Telling values apart without storing them. */
#ifndef ENVRACE_RUNTIME_RECORD_FINGERPRINT_H
#define ENVRACE_RUNTIME_RECORD_FINGERPRINT_H

#include <stdint.h>

/* Draw the key, which never leaves the process's private memory. */
void fingerprint_start(void);

/* VALUE_UNSET for NULL, and never that or VALUE_PENDING otherwise. */
uint64_t fingerprint_of(const char *value);

/* Never VALUE_UNSET or VALUE_PENDING. */
uint64_t fingerprint_of_number(uint64_t number);

#endif
