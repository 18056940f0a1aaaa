/* Turning a model's addresses and threads into what a user would call them. */
#ifndef ENVRACE_ANALYSIS_MODEL_NAMES_H
#define ENVRACE_ANALYSIS_MODEL_NAMES_H

#include "analysis/model/model.h"

/* All results live as long as the model. */

/* With inlined frames, innermost first. */
const struct frame *names_stack(const struct image *image, const uint64_t *frames, size_t count,
                                uint32_t seq, size_t *depth);
const struct frame *names_access_stack(const struct access *access, size_t *depth);

/* The function around a return address, from the symbol table alone, or NULL. */
const char *names_function(const struct image *image, uint64_t frame, uint32_t seq);

/* The user's innermost frame, or failing that the one that called libc. Never NULL. */
const struct frame *names_site(const struct access *access);

/* The libc function that the program called, for a read that libc made for itself; else NULL. */
const char *names_libc_entry(const struct access *access);

/* A number for the line of a script that made READ, equal in every run; 0 if it was not one. */
uint64_t names_script_place(const struct access *read);

/* The same from run to run wherever threads are started in the same order. */
const char *names_party(const struct party *party);

/* Without the crate's name, as tests are named. */
const char *names_lock(const struct image *image, const char *name);

#endif
