#include "analysis/hosts/node_api.h"

#include "analysis/model/names.h"

/* By the start of a function's name. */
static const struct {
    const char *function;
    const char *api;
} apis[] = {
    {"uv__getaddrinfo_work", "dns.lookup"},
    {"uv__getnameinfo_work", "dns.lookupService"},
    {"node::cares_wrap::ChannelWrap::Setup", "dns.Resolver"},
    {"node::os::GetHomeDirectory", "os.homedir"},
    {"node::os::GetUserInfo", "os.userInfo"},
    {"node::credentials::GetTempDir", "os.tmpdir"},
    {"node::worker::Worker::", "new Worker"},
    {"node::EnvGetter", "process.env"},
    {"node::EnvQuery", "process.env"},
    {"node::crypto::SecureContext::", "tls.createSecureContext"},
    {"node::SyncProcessRunner::", "child_process.spawnSync"},
    {"node::ProcessWrap::Spawn", "child_process.spawn"},
    {"v8::internal::DateCache::", "Date"},
    {"v8::internal::JSDateTimeFormat::", "Intl.DateTimeFormat"},
    {"v8::internal::Isolate::DefaultLocale", "Intl"},
};

const char *node_api_of(const struct access *read)
{
    const struct image *image = read->thread->image;
    if (read->kind != ACCESS_KIND_READ || !starts_with(path_base(image->executable), "node"))
        return NULL;
    /* From the outermost frame inwards, to name the API that the script itself called. */
    for (uint32_t i = read->depth; i-- > 0;) {
        const char *function = names_function(image, read->frames[i], read->seq);
        for (size_t row = 0; function && row < COUNT_OF(apis); row++) {
            if (starts_with(function, apis[row].function))
                return apis[row].api;
        }
    }
    return NULL;
}
