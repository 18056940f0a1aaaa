/* Which inherited values may be secret. */
#include "rerun/secrecy.h"

#include "base/base.h"
#include "check.h"

static void check_all(const char *const (*variables)[2], size_t count, enum secrecy expected)
{
    for (size_t i = 0; i < count; i++) {
        if (!CHECK_EQ(secrecy_of(variables[i][0], variables[i][1]), expected))
            fprintf(stderr, "  for %s\n", variables[i][0]);
    }
}

static void settings_and_paths_are_no_secrets(void)
{
    static const char *const variables[][2] = {{"HOME", "/home/gone"},
                                               {"CARGO_PKG_AUTHORS", "A <a@example.org>"},
                                               {"LC_ALL", "en_GB.utf8"},
                                               {"RUST_LOG", "app=debug"},
                                               {"USE_AUTH", "1"},
                                               {"SSH_AUTH_SOCK", "/tmp/ssh-Xk29dLq0aZ7b/agent"},
                                               {"DATA", "/"},
                                               {"PLUGIN_PATH", "/gone/a:/gone/b"},
                                               {"PROFILE", "release"},
                                               {"TOKEN", ""}};
    check_all(variables, COUNT_OF(variables), SECRECY_NONE);
}

static void what_is_unknown_may_be_one(void)
{
    static const char *const variables[][2] = {{"DEPLOY", "plainword"},
                                               {"DOOR", "7391"},
                                               {"HOOK", "/not/a/path"},
                                               {"SERVER", "https://example.org:8080/a"},
                                               {"GITHUB_SHA", "9f86d081884c7d659a2feaa0c55ad015"}};
    check_all(variables, COUNT_OF(variables), SECRECY_POSSIBLE);
}

static void credentials_are_known_by_name_or_shape(void)
{
    static const char *const variables[][2] = {{"CARGO_REGISTRY_TOKEN", "abc"},
                                               {"PGPASSWORD", "test"},
                                               {"npm_config__authToken", "word"},
                                               {"GOOGLE_APPLICATION_CREDENTIALS", "/"},
                                               {"RUSTUP_DIST_SERVER", "https://me:a/b@example.org"},
                                               {"CARGO_PKG_REPOSITORY", "redis://:pw@cache"},
                                               {"DATABASE", "host=db password=word"},
                                               {"DEPLOY", "made_up_Zq81LmNoPq77Rs"}};
    check_all(variables, COUNT_OF(variables), SECRECY_LIKELY);
}

int main(void)
{
    RUN(settings_and_paths_are_no_secrets);
    RUN(what_is_unknown_may_be_one);
    RUN(credentials_are_known_by_name_or_shape);
    return check_status();
}
