// Inlined calls and typed statics. Tests find the lines by the words in the comments.
#include <cstdlib>
#include <mutex>

namespace config
{
std::mutex env_lock;

namespace
{
struct Loader {
    __attribute__((always_inline)) static bool read()
    {
        static std::recursive_mutex inner;
        std::lock_guard<std::recursive_mutex> held(inner);
        return std::getenv("NAME") != nullptr; // inner
    }
};
} // namespace

__attribute__((noinline)) bool outer(int)
{
    std::lock_guard<std::mutex> held(env_lock);
    return Loader::read(); // outer
}
} // namespace config

int main(int argc, char **)
{
    return config::outer(argc);
}
