/* Lists of words in one string, which need no relocation when the library is loaded. */
#ifndef ENVRACE_TRACE_WORD_LIST_H
#define ENVRACE_TRACE_WORD_LIST_H

#include <stdbool.h>

/* Whether TEXT is one of the space-separated WORDS. A word that ends in '*' is a prefix. */
bool text_is_one_of(const char *text, const char *words);

#endif
