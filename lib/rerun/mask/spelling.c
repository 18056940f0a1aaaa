#include "rerun/mask/spelling.h"

#include <ctype.h>
#include <string.h>

/* What one escape stands for. */
struct meaning {
    char bytes[4];
    size_t size;
};

/* The length of the escape at AT, or 0 if there is none. START is where the text begins. */
typedef size_t escape_reader(const char *start, const char *at, struct meaning *meaning);

static size_t read_digits(const char *at, unsigned base, size_t most, unsigned *number)
{
    static const char digits[] = "0123456789abcdef";
    size_t length = 0;
    for (*number = 0; length < most; length++) {
        const char *digit = memchr(digits, tolower((unsigned char)at[length]), base);
        if (!digit)
            break;
        *number = *number * base + (unsigned)(digit - digits);
    }
    return length;
}

static size_t mean_byte(struct meaning *meaning, unsigned byte, size_t length)
{
    *meaning = (struct meaning){{(char)byte}, 1};
    return byte && byte <= UINT8_MAX ? length : 0;
}

static size_t mean_character(struct meaning *meaning, unsigned code, size_t length)
{
    if (code < 0x80)
        return mean_byte(meaning, code, length);
    meaning->size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = meaning->size - 1; i > 0; i--, code >>= 6)
        meaning->bytes[i] = (char)(0x80 | (code & 0x3f));
    meaning->bytes[0] = (char)((0xf00U >> meaning->size) | code);
    return length;
}

/* A coloured diff can change colour between any two letters. */
static size_t read_colour(const char *start, const char *at, struct meaning *meaning)
{
    (void)start;
    if (at[0] != '\033' || at[1] != '[')
        return 0;
    size_t length = 2 + strspn(at + 2, "0123456789;");
    meaning->size = 0;
    return at[length] == 'm' ? length + 1 : 0;
}

/* JSON's \uD83D\uDE00 is one character. */
static size_t read_utf16(const char *at, struct meaning *meaning)
{
    unsigned code, low;
    if (read_digits(at + 2, 16, 4, &code) != 4)
        return 0;
    if (code >> 10 == 0xd800 >> 10 && starts_with(at + 6, "\\u") &&
        read_digits(at + 8, 16, 4, &low) == 4)
        return mean_character(meaning, 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff), 12);
    return mean_character(meaning, code, 6);
}

/* Those of Rust's {:?}, JSON, C, Python and the shell. */
static size_t read_backslash(const char *start, const char *at, struct meaning *meaning)
{
    static const char letters[] = "abefnrtv", controls[] = "\a\b\033\f\n\r\t\v";
    (void)start;
    if (at[0] != '\\' || !at[1])
        return 0;
    unsigned code;
    const char *letter = strchr(letters, at[1]);
    if (letter)
        return mean_byte(meaning, (unsigned char)controls[letter - letters], 2);
    if (starts_with(at, "\\u{")) {
        size_t digits = read_digits(at + 3, 16, 6, &code);
        return at[3 + digits] == '}' ? mean_character(meaning, code, 4 + digits) : 0;
    }
    if (at[1] == 'u')
        return read_utf16(at, meaning);
    if (at[1] == 'x' && read_digits(at + 2, 16, 2, &code) == 2)
        return mean_byte(meaning, code, 4);
    if (read_digits(at + 1, 8, 3, &code) == 3)
        return mean_byte(meaning, code, 4);
    return isalnum((unsigned char)at[1]) ? 0 : mean_byte(meaning, (unsigned char)at[1], 2);
}

static size_t read_percent(const char *start, const char *at, struct meaning *meaning)
{
    (void)start;
    unsigned code;
    if (*at == '+')
        return mean_byte(meaning, ' ', 1);
    return *at == '%' && read_digits(at + 1, 16, 2, &code) == 2 ? mean_byte(meaning, code, 3) : 0;
}

static size_t read_entity(const char *start, const char *at, struct meaning *meaning)
{
    static const char *const entities[] = {"&&amp;",  "<&lt;",  ">&gt;",  "\"&quot;",
                                           "'&apos;", "'&#39;", "'&#x27;"};
    (void)start;
    for (size_t i = 0; *at == '&' && i < COUNT_OF(entities); i++) {
        if (starts_with(at, entities[i] + 1))
            return mean_byte(meaning, (unsigned char)entities[i][0], strlen(entities[i] + 1));
    }
    return 0;
}

/* The items of [104, 105] and of ['h', 'i'] are bytes, and what parts them is nothing. */
static size_t read_list_item(const char *start, const char *at, struct meaning *meaning)
{
    unsigned code;
    if (*at == ',') {
        meaning->size = 0;
        return 1 + strspn(at + 1, " \n");
    }
    if (at[0] == '\'' && at[1] && at[2] == '\'')
        return mean_byte(meaning, (unsigned char)at[1], 3);
    size_t digits = read_digits(at, 10, 4, &code);
    bool is_item = digits && (at == start || !isalnum((unsigned char)at[-1])) &&
                   (at[digits] == ',' || at[digits] == ']');
    return is_item ? mean_byte(meaning, code, digits) : 0;
}

/* The same for [68, 0x69] and 68:69, which are in hex. */
static size_t read_hex_item(const char *start, const char *at, struct meaning *meaning)
{
    if (at > start && isalnum((unsigned char)at[-1]))
        return 0;
    unsigned code;
    size_t lead = starts_with(at, "0x") ? 2 : 0, digits = read_digits(at + lead, 16, 2, &code);
    size_t length = lead + digits;
    return digits && !isalnum((unsigned char)at[length])
               ? mean_byte(meaning, code, length + strspn(at + length, ",: \n"))
               : 0;
}

static struct decoding new_decoding(struct arena *arena, size_t room)
{
    return (struct decoding){arena_allocate(arena, room + 1, 1),
                             arena_allocate(arena, room + 1, sizeof(size_t)),
                             arena_allocate(arena, room + 1, sizeof(size_t)), 0};
}

/* False if FROM has no such escape. No escape is shorter than what it stands for. */
static bool undo(struct arena *arena, const struct decoding *from, escape_reader *read,
                 struct decoding *to)
{
    bool changed = false;
    *to = new_decoding(arena, from->size);
    for (size_t at = 0, length; at < from->size; at += length) {
        struct meaning meaning;
        length = read(from->bytes, from->bytes + at, &meaning);
        changed |= length != 0;
        if (!length)
            length = mean_byte(&meaning, (unsigned char)from->bytes[at], 1);
        for (size_t i = 0; i < meaning.size; i++, to->size++) {
            to->bytes[to->size] = meaning.bytes[i];
            to->starts[to->size] = from->starts[at];
            to->ends[to->size] = from->ends[at + length - 1];
        }
    }
    return changed;
}

size_t spelling_decode(struct arena *arena, const char *text,
                       struct decoding decodings[MOST_DECODINGS])
{
    /* An error that quotes an error is escaped twice, and unwrap() makes it three times. */
    static escape_reader *const nested[] = {read_colour, read_backslash, read_backslash,
                                            read_backslash};
    static escape_reader *const innermost[] = {read_percent, read_entity, read_list_item,
                                               read_hex_item};
    struct decoding *plain = &decodings[0];
    *plain = new_decoding(arena, strlen(text));
    for (; text[plain->size]; plain->size++) {
        plain->bytes[plain->size] = text[plain->size];
        plain->starts[plain->size] = plain->size;
        plain->ends[plain->size] = plain->size + 1;
    }
    size_t count = 1;
    for (size_t i = 0; i < COUNT_OF(nested); i++)
        count += undo(arena, &decodings[count - 1], nested[i], &decodings[count]);
    const struct decoding *unescaped = &decodings[count - 1];
    for (size_t i = 0; i < COUNT_OF(innermost); i++)
        count += undo(arena, unescaped, innermost[i], &decodings[count]);
    return count;
}

/* The digits that VALUE alone decides, if the first of them begins SKIPPED bits into it. */
static const char *encode(struct arena *arena, const char *value, const char *digits,
                          size_t digit_bits, size_t skipped)
{
    size_t bits = 8 * strlen(value), size = 0;
    char *encoded = arena_allocate(arena, bits / digit_bits + 1, 1);
    for (size_t first = skipped; first + digit_bits <= bits; first += digit_bits) {
        unsigned digit = 0;
        for (size_t bit = first; bit < first + digit_bits; bit++)
            digit = digit << 1 | ((unsigned char)value[bit / 8] >> (7 - bit % 8) & 1);
        encoded[size++] = digits[digit];
    }
    return encoded;
}

size_t spelling_encode(struct arena *arena, const char *value,
                       const char *encodings[MOST_ENCODINGS])
{
    static const char *const base64[] = {
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"};
    size_t count = 0;
    encodings[count++] = encode(arena, value, "0123456789abcdef", 4, 0);
    for (size_t skipped = 0; skipped < 6; skipped += 2) {
        const char *usual = encodings[count++] = encode(arena, value, base64[0], 6, skipped);
        if (strpbrk(usual, "+/"))
            encodings[count++] = encode(arena, value, base64[1], 6, skipped);
    }
    return count;
}
