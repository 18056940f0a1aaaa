/* The inside of the symbol cache, for the files that implement symbols.h. */
#ifndef ENVRACE_SYMBOLS_CACHE_H
#define ENVRACE_SYMBOLS_CACHE_H

#include "symbols/frame.h"
#include "symbols/object.h"

enum question {
    ASK_FRAMES,
    ASK_FUNCTION,
    ASK_DATA,
    ASK_DATA_TYPE,
    ASK_BYPASSES, /* its address is an enum bypass */
    ASK_FRAME_OWNER,
    QUESTION_END
};

struct answer {
    enum question question;
    uint64_t address;
    bool is_placeholder; /* given for want of the file, and so not worth storing */
    const char *text;    /* for all but ASK_FRAMES and ASK_DATA */
    struct data_symbol data;
    const struct frame *frames;
    size_t frame_count;
};

struct symbol_file {
    struct symbols *symbols;
    struct module_identity module;
    bool is_missing;
    bool is_rust;
    struct object *object;
    struct symbol_table table;
    struct map answer_by_question;
    VEC(struct answer *) answers;
};

struct symbols {
    struct arena arena;
    struct map file_by_identity;
    struct map demangled;
    struct map warned;
    struct map texts;
    VEC(struct symbol_file *) files;
    VEC(struct symbol_file *) open_programs; /* the one used last is last */
    size_t most_functions;                   /* of any program so far */
    VEC(const char *) warnings;
    VEC(const char *) workspaces;
    const char *kept_doctests;
};

struct symbol_file *cache_file(struct symbols *symbols, const struct module_identity *module);

/* Make FILE's object and table usable, which may close those of other files. */
bool cache_open(struct symbol_file *file);
bool cache_open_quietly(struct symbol_file *file); /* with no warning if it is missing */
void cache_close(struct symbol_file *file);

/* Whether this machine has source lines for FILE. A file that is missing gives no warning. */
bool cache_has_lines(struct symbol_file *file);

/* IS_NEW tells whether the answer is still to be filled in. */
struct answer *cache_answer(struct symbol_file *file, enum question question, uint64_t address,
                            bool *is_new);

/* NULL if NAME is not mangled. The caller frees it. */
char *demangle(const char *name);

/* The length of SYMBOL without what compilers and linkers append, such as ".cold" or "@VERSION". */
size_t symbol_stem_length(const char *symbol);

/* Whether MODULE is part of libc, or of a runtime whose uses of the environment are all seen. */
bool module_hides_nothing(const struct module_identity *module);

/* Decides frame.is_user from the rest of FRAME. */
bool frame_is_users(const struct symbols *symbols, const struct frame *frame, unsigned module_flags,
                    bool in_rust_module);

#endif
