#include "analysis/hosts/cargo_config.h"
#include "check.h"
#include "launch/cargo_target.h"

static bool applies_on_a_mac(const char *configuration)
{
    struct arena arena = {0};
    bool applies = false;
    cargo_target_list targets = cargo_config_runner_targets(&arena, configuration);
    VEC_EACH (target, targets)
        applies |= cargo_target_may_apply(*target, "CARGO_TARGET_AARCH64_APPLE_DARWIN_RUNNER");
    VEC_FREE(targets);
    arena_free(&arena);
    return applies;
}

static void a_runner_for_another_target_does_not_count(void)
{
    static const char *const texts[] = {
        "[target.wasm32-unknown-unknown]\nrunner = 'wasm-bindgen-test-runner'",
        "[target.x86_64-apple-darwin]\nrunner = ['arch', '-x86_64']",
        "[target.aarch64-apple-darwin]\nlinker = 'cc'\n[target.thumbv7em-none-eabi]\nrunner = 'a'",
        "[target.'cfg(all(target_arch = \"arm\", target_os = \"none\"))']\nrunner = 'probe-rs'",
        "[target.\"cfg(any(windows, target_family = \\\"wasm\\\"))\"]\nrunner = 'a'",
        "target.'cfg(not(unix))'.runner = 'wine'",
        "[target.'cfg(all(target_os = \"linux\", unheard_of))']\nrunner = 'a'",
        "[target.aarch64-apple-darwin]\n# runner = 'a'\nrustflags = ['runner']",
        "[alias]\nrunner = 'run -p runner'",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        CHECK_STR(applies_on_a_mac(texts[i]) ? texts[i] : "", "");
}

static void one_that_may_be_for_this_machine_does(void)
{
    static const char *const texts[] = {
        "[target.aarch64-apple-darwin]\nrustflags = ['-C', 'a-b']\nrunner = ['sudo', '-E']",
        "[target]\nwasm32-wasip1.runner = 'a'\n\"aarch64-apple-darwin\" = { runner = 'b' }",
        "[target.'cfg(all())']\nrunner = 'a'",
        "[target.'cfg(any(windows, target_os = \"macos\",))']\nrunner = 'a'",
        "[target.'cfg(not(target_arch = \"wasm32\"))']\nrunner = 'a'",
        "[target.'cfg(not(unheard_of))']\nrunner = 'a'",
        "[target.'cfg(all(unix']\nrunner = 'a'",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        CHECK_STR(applies_on_a_mac(texts[i]) ? "" : texts[i], "");
}

int main(void)
{
    RUN(a_runner_for_another_target_does_not_count);
    RUN(one_that_may_be_for_this_machine_does);
    return check_status();
}
