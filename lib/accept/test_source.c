#include "accept/test_source.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

const char *test_source_leaf(const char *test)
{
    const char *leaf = test;
    for (const char *at = test; *at && !strchr("[/", *at); at++) {
        if (*at == ':' || *at == '.')
            leaf = at + 1;
    }
    return leaf;
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static bool has_word(const char *line, const char *word)
{
    for (const char *found = line; *word && (found = strstr(found, word)); found++) {
        if ((found == line || !is_name_byte(found[-1])) && !is_name_byte(found[strlen(word)]))
            return true;
    }
    return false;
}

static bool names_test(struct source_tree *tree, const char *path, const char *test)
{
    const char *line, *leaf = test_source_leaf(test);
    for (unsigned number = 1; (line = source_tree_line(tree, path, number)); number++) {
        if (has_word(line, leaf))
            return true;
    }
    return false;
}

const char *test_source_file(struct source_tree *tree, const char *test,
                             const struct report_access *access)
{
    for (size_t i = access->depth; i-- > 0;) {
        const struct frame *frame = &access->stack[i];
        if (frame->is_user && source_tree_path(tree, frame->file))
            return names_test(tree, frame->file, test) ? source_tree_path(tree, frame->file) : NULL;
    }
    return NULL;
}

bool test_source_lacks(struct source_tree *tree, const char *file, const char *test)
{
    if (!file)
        return false;
    const char *root = source_tree_root(tree);
    char *path = must_format("%s/%s", root, file),
         *top = must_format("%s/%.*s", root, strchr(file, '/') ? (int)strcspn(file, "/") : 0, file);
    struct stat status;
    bool lacks;
    if (stat(path, &status) != 0)
        lacks = errno == ENOENT && stat(top, &status) == 0;
    else
        lacks =
            !status.st_size || (source_tree_line(tree, path, 1) && !names_test(tree, path, test));
    free(path);
    free(top);
    return lacks;
}
