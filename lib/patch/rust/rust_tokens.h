/* Rust source as tokens, without its comments and with its brackets paired. */
#ifndef ENVRACE_PATCH_RUST_TOKENS_H
#define ENVRACE_PATCH_RUST_TOKENS_H

#include "base/base.h"

enum token_kind {
    TOKEN_EDGE, /* before the first token and after the last; the two are partners */
    TOKEN_WORD, /* a name, a keyword or a number; a raw name is given without its r# */
    TOKEN_STRING,
    TOKEN_QUOTED, /* a character or a lifetime */
    TOKEN_MARK,   /* one character of punctuation */
    TOKEN_OPEN,
    TOKEN_CLOSE
};

struct token {
    enum token_kind kind;
    const char *text; /* points into the source */
    size_t length;
    const struct token *partner; /* the other bracket */
};

/* The edge before TEXT's tokens. NULL if a string, a comment or a bracket is not closed. */
const struct token *tokens_read(struct arena *arena, const char *text);

bool token_is(const struct token *token, const char *text);

/* Whether the tokens from TOKEN on are the space-separated TEXTS. */
bool tokens_match(const struct token *token, const char *texts);

/* The first match of TEXTS that starts in [FROM, TO), at any depth, or NULL. */
const struct token *tokens_find(const struct token *from, const struct token *to,
                                const char *texts);

/* The next token at the same depth. */
const struct token *token_next(const struct token *token);

/* The semicolon that ends the statement at TOKEN, or else the end of its block. */
const struct token *token_statement_end(const struct token *token);

/* The source from the start of FIRST to the end of LAST. */
char *tokens_text(struct arena *arena, const struct token *first, const struct token *last);

/* TEXT as a string literal; NULL unless it is printable ASCII. */
const char *rust_string_literal(struct arena *arena, const char *text);

#endif
