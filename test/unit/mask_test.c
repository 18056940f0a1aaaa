/* Masking, over seeded shapes of value and ways of printing them. */
#include <ctype.h>

#include "check.h"
#include "rerun/hosts/libtest_output.h"
#include "rerun/mask/mask.h"

enum {
    TRIALS = 4000,
    TELLING_BYTES = 8
};

static struct arena arena;
static uint64_t state;

static size_t below(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % limit;
}

static const char *random_text(const char *alphabet, size_t length)
{
    char *text = arena_allocate(&arena, length + 1, 1);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[below(strlen(alphabet))];
    return text;
}

/* No message has these letters of its own, in either case, so each that is left has leaked. */
static const char SECRET_LETTERS[] = "JQWZjqwz";

static const char *token(size_t least, size_t spread)
{
    return random_text(SECRET_LETTERS, least + below(spread));
}

static const char *random_value(void)
{
    const char *value = token(TELLING_BYTES, 40);
    switch (below(9)) {
    case 0:
        return arena_format(&arena, "%s\n", value);
    case 1:
        for (size_t lines = 1 + below(30); lines; lines--)
            value = arena_format(&arena, "%s%s%s", value, below(4) ? "\n" : "\r\n", token(4, 60));
        return value;
    case 2:
        return arena_format(&arena, "/%s", value);
    case 3:
        return arena_format(&arena, " \t%s ", value);
    case 4:
        return token(400, 5000);
    case 5:
        return arena_format(&arena, "%s%s%s", token(2, 6),
                            random_text("\"'\\%&<>+ \t\033", 1 + below(4)), token(6, 6));
    case 6:
        return arena_format(&arena, "%s\xc3\xa9\xf0\x9f\xa6\x80%s", token(2, 6), token(2, 6));
    case 7:
        return token(4, 4);
    default:
        return value;
    }
}

/* VALUE with each byte that PLAIN lacks, and that is no letter, put as FORM. */
static const char *escaped(const char *value, const char *plain, const char *prefix, bool in_hex)
{
    char *text = arena_allocate(&arena, strlen(value) + 1, 8), *end = text;
    for (; *value; value++) {
        if (isalpha((unsigned char)*value) || strchr(plain, *value))
            *end++ = *value;
        else if (in_hex || !strchr("\n\t\"\\", *value))
            end += snprintf(end, 8, "%s%02x", prefix, (unsigned char)*value);
        else
            end += snprintf(end, 8, "\\%c", *value == '\n' ? 'n' : *value == '\t' ? 't' : *value);
    }
    return text;
}

static const char *debug_form(const char *value)
{
    return arena_format(&arena, "\"%s\"", escaped(value, " '/%&<>+", "\\x", false));
}

static const char *random_printing(const char *value)
{
    size_t length = strlen(value);
    char *copy = arena_text(&arena, value);
    switch (below(length >= TELLING_BYTES ? 8 : 4)) {
    case 0:
        return value;
    case 1:
        return debug_form(value);
    case 2:
        return debug_form(debug_form(value));
    case 3:
        return arena_format(&arena, "?id=%s&n=1", escaped(value, "", "%", true));
    case 4:
        return arena_format(&arena, "%.*s...", (int)(TELLING_BYTES + below(length)), value);
    case 5:
        for (char *byte = copy; *byte; byte++)
            *byte = (char)toupper((unsigned char)*byte);
        return copy;
    case 6:
        return arena_format(&arena, "\033[31m%.3s\033[0m%s", value, value + 3);
    default:
        return arena_format(&arena, "glued%sglued", value);
    }
}

/* As a failure is quoted: picked from the output, masked, and then cut. */
static const char *quoted(const char *output, const char *test, const struct secret *written,
                          size_t written_count, char *const *environment)
{
    struct secret *secrets;
    size_t count = mask_gather(&arena, written, written_count, environment, "KEY", &secrets);
    char *message = test_output_message(output, test);
    char *masked = mask_text(message, secrets, count), *cut = mask_cut(masked);
    const char *kept = arena_text(&arena, cut);
    free(message);
    free(masked);
    free(cut);
    return kept;
}

static void no_shape_of_value_survives_any_printing(void)
{
    for (uint64_t seed = 1; seed <= TRIALS; seed++) {
        state = seed;
        const char *value = random_value(), *printed = random_printing(value);
        const char *filler = random_text("-", below(4) ? 0 : below(450));
        bool panics = below(2), is_inherited = below(2);
        const char *output =
            arena_format(&arena, "---- t stdout ----\n%sgot%s: %s%s\n\nfailures:\n",
                         panics ? "thread 't' panicked at src/lib.rs:1:5:\n" : "", filler, printed,
                         below(2) ? "" : " instead");
        char *environment[] = {arena_format(&arena, "OTHER=%s", is_inherited ? value : ""), NULL};
        const char *message =
            quoted(output, "t", &(struct secret){"KEY", value}, !is_inherited, environment);

        if (!CHECK(strpbrk(message, SECRET_LETTERS) == NULL) ||
            (panics && !CHECK(starts_with(message, "panicked at src/lib.rs:1:5:\ngot")))) {
            fprintf(stderr, "seed %d: %.300s\nbecame: %s\n", (int)seed, printed, message);
            return;
        }
        arena_free(&arena);
    }
}

static const char *masked(const char *text, const char *value)
{
    return quoted(text, NULL, &(struct secret){"KEY", value}, 1, NULL);
}

static void encoded_values_are_known(void)
{
    CHECK_STR(masked("68756e746572322d746f6b656e", "hunter2-token"), "<part of KEY>");
    CHECK_STR(masked("Basic dXNlcjpodW50ZXIyLXRva2Vu", "hunter2-token"),
              "Basic dXNlcjp<part of KEY>");
    CHECK_STR(masked("[112, 119, 49, 50]", "pw12"), "[<value of KEY>]");
    CHECK_STR(masked("[70, 77, 31, 32]", "pw12"), "[<value of KEY>]");
    CHECK_STR(masked("[0x6d, 0x5f, 0x31, 0x32]", "m_12"), "[<value of KEY>]");
    CHECK_STR(masked("[70, 77, 31, 33]", "pw12"), "[70, 77, 31, 33]");
    CHECK_STR(masked("is Xy7@pQ9#zz", "db://a:Xy7%40pQ9%23zz@b"), "is <part of KEY>");
    CHECK_STR(masked("a&amp;b&lt;c", "a&b<c"), "<value of KEY>");
}

static void different_values_get_different_masks(void)
{
    const struct secret written[] = {{"KEY", "round"}, {"KEY", "square"}, {"SIZE", "large"}};
    CHECK_STR(quoted("square, round, large, square", NULL, written, COUNT_OF(written), NULL),
              "<value 1 of KEY>, <value 2 of KEY>, <value of SIZE>, <value 1 of KEY>");
}

static void ordinary_text_is_left(void)
{
    char *environment[] = {(char[]){"CI=true"}, (char[]){"PWD=/home/app"}, (char[]){"TOP=/home"},
                           NULL};
    const char *text = "/home/app/src/lib.rs:1:5: 1 is not true in surround";
    const struct secret written[] = {{"KEY", "1"}, {"KEY", "round"}, {"<cwd>", "/home/app"}};
    CHECK_STR(quoted(text, NULL, written, COUNT_OF(written), environment), text);
    CHECK_STR(masked("left: \"1\"", "1"), "left: \"<value of KEY>\"");
}

static void the_file_of_a_panic_is_left_though_a_value_shares_a_word(void)
{
    const char *value = "https://api.storefront.example";
    CHECK_STR(masked("panicked at src/storefront/auth.rs:10:6:\nno storefront", value),
              "panicked at src/storefront/auth.rs:10:6:\nno <part of KEY>");
    CHECK_STR(masked("panicked at 'storefront.rs:1', src/lib.rs:1:5", value),
              "panicked at '<part of KEY>rs:1', src/lib.rs:1:5");
}

static void a_long_line_is_cut_and_not_dropped(void)
{
    const char *message = masked(random_text("x", 1000), "absent");
    CHECK_EQ(strspn(message, "x"), 400);
    CHECK_STR(message + 400, " [... 600 bytes cut]");
}

int main(void)
{
    RUN(no_shape_of_value_survives_any_printing);
    RUN(encoded_values_are_known);
    RUN(different_values_get_different_masks);
    RUN(ordinary_text_is_left);
    RUN(the_file_of_a_panic_is_left_though_a_value_shares_a_word);
    RUN(a_long_line_is_cut_and_not_dropped);
    arena_free(&arena);
    return check_status();
}
