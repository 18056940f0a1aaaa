#include "report/blind_spots/nextest.h"

#include "report/findings/finding.h"
#include "trace/word_list.h"

/* The options that choose what is built, and that both commands spell alike. */
static const char shared_flags[] =
    "--workspace --all --lib --bins --examples --tests --benches --all-targets --all-features "
    "--no-default-features --release -r --frozen --locked --offline --no-fail-fast";
static const char shared_options[] = "-p --package --exclude --bin --example --test --bench -F "
                                     "--features --target --target-dir --manifest-path --config";

/* The next word of LINE, with its quotes; "" at the end. */
static char *take_word(struct arena *arena, const char **line)
{
    const char *start = *line + strspn(*line, " "), *at = start;
    for (char quote = '\0'; *at && (quote || *at != ' '); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? '\0' : *at);
    }
    *line = at;
    return arena_format(arena, "%.*s", (int)(at - start), start);
}

static const char *as_cargo_test(struct arena *arena, const char *line)
{
    const char *toolchain = "", *options = "";
    for (const char *word; *(word = take_word(arena, &line)) && strcmp(word, "nextest") != 0;)
        toolchain = *word == '+' ? arena_format(arena, " %s", word) : toolchain;
    for (const char *word; *(word = take_word(arena, &line)) && strcmp(word, "--") != 0;) {
        const char *name = arena_format(arena, "%.*s", (int)strcspn(word, "="), word);
        bool is_profile = strcmp(name, "--cargo-profile") == 0;
        const char *rest = word + strlen(name);
        if (is_profile || text_is_one_of(name, shared_options))
            options = arena_format(arena, "%s %s%s%s", options, is_profile ? "--profile" : name,
                                   *rest ? "" : " ", *rest ? rest : take_word(arena, &line));
        else if (text_is_one_of(word, shared_flags))
            options = arena_format(arena, "%s %s", options, word);
    }
    return arena_format(arena, "cargo%s test%s", toolchain, options);
}

const char *nextest_advice(struct arena *arena, const struct recording *recording)
{
    bool ran = false;
    VEC_EACH (races, recording->images)
        ran |= (*races)->image->host & HOST_NEXTEST && (*races)->image->host & HOST_LIBTEST;
    if (!ran)
        return NULL;
    return arena_format(arena,
                        "nextest gives each test a process, so only the threads within a test were "
                        "checked; the tests can still race for whoever types `cargo test`, and "
                        "`envrace %s` checks for that",
                        as_cargo_test(arena, describe_command(recording)));
}
