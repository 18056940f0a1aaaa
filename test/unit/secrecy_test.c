/* Which inherited values may be secret. */
#include "rerun/mask/secrecy.h"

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

static void ordinary_shells_hold_no_credential(void)
{
#define UUID "3f1c2a9e-77b1-4c0e-9a51-0d2e6b7c81fa"
    static const char *const variables[][2] = {
        {"WT_SESSION", UUID},
        {"LaunchInstanceID", UUID},
        {"TERM_SESSION_ID", UUID},
        {"GNOME_TERMINAL_SCREEN", "/org/gnome/Terminal/screen/3f1c2a9e_77b1_0d2e6b7c81fa"},
        {"VSCODE_IPC_HOOK_CLI", "/run/user/1000/vscode-ipc-" UUID ".sock"},
        {"VSCODE_GIT_ASKPASS_MAIN", "/gone/askpass-main.js"},
        {"EDITOR_SOCKET", "/var/folders/zz/k2x9d0f81b7c4e6a0000gn/T/socket"},
        {"STARSHIP_SESSION_KEY", "2816430957120348"},
        {"GPG_KEY", "0123456789ABCDEF0123456789ABCDEF01234567"},
        {"GITHUB_ENV", "/gone/_temp/_runner_file_commands/set_env_" UUID}};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (!CHECK(secrecy_of(variables[i][0], variables[i][1]) != SECRECY_LIKELY))
            fprintf(stderr, "  for %s\n", variables[i][0]);
    }
    static const char *const lookalikes[][2] = {
        {"HEROKU_API_KEY", UUID},
        {"DEPLOY", UUID},
        {"VAULT_SESSION", UUID},
        {"VSCODE_GIT_IPC_AUTH_TOKEN", UUID},
        {"GPG_KEY", "-----BEGIN PGP PRIVATE KEY BLOCK-----"},
        {"SIGNER", "/madeUp/Zq81LmNoPq77Rs+A="},
        {"DATABASE", "app:word@tcp(db)/app"}};
    check_all(lookalikes, COUNT_OF(lookalikes), SECRECY_LIKELY);
}

int main(void)
{
    RUN(settings_and_paths_are_no_secrets);
    RUN(what_is_unknown_may_be_one);
    RUN(credentials_are_known_by_name_or_shape);
    RUN(ordinary_shells_hold_no_credential);
    return check_status();
}
