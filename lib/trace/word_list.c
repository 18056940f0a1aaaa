#include "trace/word_list.h"

bool text_is_one_of(const char *text, const char *words)
{
    while (*words) {
        const char *rest = text;
        while (*rest && *rest == *words && *words != ' ') {
            rest++;
            words++;
        }
        if (*words == '*' || (!*rest && (*words == ' ' || !*words)))
            return true;
        while ((unsigned char)*words > ' ')
            words++;
        words += *words != '\0';
    }
    return false;
}
