#include "patch/rust/rust_tokens.h"

#include <string.h>

static bool is_word_byte(char byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') ||
           (byte >= 'A' && byte <= 'Z') || byte & 0x80;
}

static const char *after_word(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

/* These return NULL if the text ends first. */
static const char *after_block_comment(const char *at)
{
    size_t depth = 0;
    do {
        if (!*at)
            return NULL;
        bool opens = starts_with(at, "/*"), closes = starts_with(at, "*/");
        depth += (size_t)opens - (size_t)closes;
        at += opens || closes ? 2 : 1;
    } while (depth);
    return at;
}

static const char *after_blanks(const char *at)
{
    while (at) {
        at += strspn(at, " \t\r\n\f\v");
        if (starts_with(at, "//"))
            at += strcspn(at, "\n");
        else if (starts_with(at, "/*"))
            at = after_block_comment(at);
        else
            break;
    }
    return at;
}

static const char *after_quotes(const char *at)
{
    char quote = *at++;
    for (; *at != quote; at++) {
        at += *at == '\\';
        if (!*at)
            return NULL;
    }
    return at + 1;
}

static const char *after_raw_string(const char *hashes, size_t count)
{
    for (const char *at = hashes + count; (at = strchr(at + 1, '"'));) {
        if (strspn(at + 1, "#") >= count)
            return at + 1 + count;
    }
    return NULL;
}

static const char *after_character_or_lifetime(const char *at)
{
    if (!is_word_byte(at[1]))
        return after_quotes(at);
    const char *end = after_word(at + 1);
    return end + (*end == '\'');
}

static const char *read_token(const char *at, struct token *token)
{
    const char *prefix = at + (*at == 'b' || *at == 'c');
    size_t hashes = *prefix == 'r' ? strspn(prefix + 1, "#") : 0;
    *token = (struct token){.kind = TOKEN_STRING, .text = at};
    if (*prefix == 'r' && prefix[1 + hashes] == '"')
        return after_raw_string(prefix + 1, hashes);
    if (*prefix == '"')
        return after_quotes(prefix);
    token->kind = TOKEN_QUOTED;
    if (*at == '\'')
        return after_character_or_lifetime(at);
    token->kind = TOKEN_WORD;
    token->text += starts_with(at, "r#") && is_word_byte(at[2]) ? 2 : 0;
    if (is_word_byte(*at))
        return after_word(token->text);
    token->kind = strchr("([{", *at) ? TOKEN_OPEN : strchr(")]}", *at) ? TOKEN_CLOSE : TOKEN_MARK;
    return at + 1;
}

static bool closes(const struct token *open, const struct token *close)
{
    return open->kind == TOKEN_OPEN && strchr("()[]{}", *open->text)[1] == *close->text;
}

/* Until it is closed, a bracket's partner is the one around it. */
static bool pair_brackets(struct token *tokens, size_t count)
{
    struct token *open = tokens;
    for (struct token *token = tokens; token < tokens + count; token++) {
        if (token->kind == TOKEN_OPEN) {
            token->partner = open;
            open = token;
        } else if (token->kind == TOKEN_CLOSE) {
            if (!closes(open, token))
                return false;
            struct token *outer = tokens + (open->partner - tokens);
            open->partner = token;
            token->partner = open;
            open = outer;
        }
    }
    tokens[0].partner = &tokens[count - 1];
    tokens[count - 1].partner = tokens;
    return open == tokens;
}

const struct token *tokens_read(struct arena *arena, const char *text)
{
    VEC(struct token) read = {0};
    VEC_PUSH(read, (struct token){.text = text});
    const char *at = text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
    const char *after_bang = starts_with(at, "#!") ? after_blanks(at + 2) : NULL;
    if (after_bang && *after_bang != '[')
        at += strcspn(at, "\n");
    while ((at = after_blanks(at)) && *at) {
        struct token token;
        if (!(at = read_token(at, &token)))
            break;
        token.length = (size_t)(at - token.text);
        VEC_PUSH(read, token);
    }
    VEC_PUSH(read, (struct token){.text = at});
    struct token *tokens = arena_copy(arena, read.items, read.count, sizeof *tokens);
    bool whole = at && pair_brackets(tokens, read.count);
    VEC_FREE(read);
    return whole ? tokens : NULL;
}

bool token_is(const struct token *token, const char *text)
{
    return strncmp(token->text, text, token->length) == 0 && !text[token->length];
}

bool tokens_match(const struct token *token, const char *texts)
{
    for (; *texts; token++) {
        size_t length = strcspn(texts, " ");
        if (token->length != length || memcmp(token->text, texts, length) != 0)
            return false;
        texts += length + (texts[length] == ' ');
    }
    return true;
}

const struct token *tokens_find(const struct token *from, const struct token *to, const char *texts)
{
    for (; from < to; from++) {
        if (*from->text == *texts && tokens_match(from, texts))
            return from;
    }
    return NULL;
}

const struct token *token_next(const struct token *token)
{
    return (token->kind == TOKEN_OPEN ? token->partner : token) + 1;
}

const struct token *token_statement_end(const struct token *token)
{
    while (token->kind != TOKEN_EDGE && token->kind != TOKEN_CLOSE && !token_is(token, ";"))
        token = token_next(token);
    return token;
}

char *tokens_text(struct arena *arena, const struct token *first, const struct token *last)
{
    return arena_format(arena, "%.*s", (int)(last->text + last->length - first->text), first->text);
}

const char *rust_string_literal(struct arena *arena, const char *text)
{
    char *literal = arena_allocate(arena, 2 * strlen(text) + sizeof "\"\"", 1), *to = literal;
    *to++ = '"';
    for (; *text; text++) {
        if (*text < ' ' || *text > '~')
            return NULL;
        if (*text == '"' || *text == '\\')
            *to++ = '\\';
        *to++ = *text;
    }
    *to = '"';
    return literal;
}
