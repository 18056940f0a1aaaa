#include "audit/rust/examples.h"

#include <string.h>

#include "trace/word_list.h"

/* Any other word after a fence names another language. */
static bool is_rust(const char *after_fence)
{
    char *words = must_copy(after_fence), *rest = words;
    bool is_named = false, has_other = false;
    for (const char *word; (word = strsep(&rest, " \t,`~"));) {
        is_named |= strcmp(word, "rust") == 0;
        has_other |= *word && !text_is_one_of(word, "ignore* no_run should_panic compile_fail "
                                                    "edition* test_harness standalone_crate");
    }
    free(words);
    return is_named || !has_other;
}

/* Blank out what makes LINE a doc comment, and return the rest; NULL if it is none. */
static char *uncomment(char *line, bool *in_block)
{
    char *at = line + strspn(line, " \t");
    bool opens = !*in_block && (starts_with(at, "/**") || starts_with(at, "/*!"));
    size_t mark = strlen("///");
    if (*in_block)
        mark = *at == '*' && (!at[1] || at[1] == ' ');
    else if (!opens && !starts_with(at, "//!") && (!starts_with(at, "///") || at[mark] == '/'))
        return NULL;
    *in_block = (*in_block || opens) && !strstr(at, "*/");
    memset(at, ' ', mark);
    return at + strspn(at, " \t");
}

void examples_find(struct arena *arena, const char *text, example_list *examples)
{
    if (!strstr(text, "```") && !strstr(text, "~~~"))
        return;
    char *copy = must_copy(text), *rest = copy;
    struct example open = {0};
    bool in_block = false, is_wanted = false;
    unsigned number = 1;
    for (char *line; (line = strsep(&rest, "\n")); number++) {
        char *content = uncomment(line, &in_block);
        bool is_fence = content && (starts_with(content, "```") || starts_with(content, "~~~"));
        if (open.code && (is_fence || !content)) {
            open.code = arena_format(arena, "%.*s", (int)(line - open.code), open.code);
            if (is_wanted)
                VEC_PUSH(*examples, open);
            open.code = NULL;
        } else if (is_fence) {
            open = (struct example){number, rest};
            is_wanted = is_rust(content);
        } else if (open.code && starts_with(content, "# ")) {
            *content = ' '; /* a line that the documentation hides */
        }
        if (rest)
            rest[-1] = '\n';
    }
    free(copy);
}
