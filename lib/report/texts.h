/* Sets and lists of names. */
#ifndef ENVRACE_REPORT_TEXTS_H
#define ENVRACE_REPORT_TEXTS_H

#include "report/report.h"

typedef VEC(const char *) text_list;

/* LIST sorted and without repeats, in ARENA. Frees LIST. */
struct texts describe_texts(struct arena *arena, text_list *list);

/* Sorted and without repeats. */
struct texts texts_unite(struct arena *arena, struct texts one, struct texts other);

bool texts_have(const struct texts *texts, const char *text);
bool texts_sorted_have(const struct texts *texts, const char *text);

/* "a", "a and b", "a, b and c", or past MOST names "a, b and 3 more". */
const char *texts_phrase(struct arena *arena, const struct texts *texts, size_t most);

/* "the working folder" for <cwd>, "the umask" for <umask>, else NAME. */
const char *texts_resource(const char *name);

/* "A, B and 3 more", with each of NAMES as above. */
const char *texts_resources(struct arena *arena, const struct texts *names);

#endif
