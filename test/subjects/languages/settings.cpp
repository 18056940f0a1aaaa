// One std::thread changes APP_MODE under a std::mutex; the reader takes it only with -DFIXED.
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

namespace app
{
std::mutex env_lock;

struct Settings {
    static void exercise(const char *mode)
    {
        const std::lock_guard<std::mutex> guard(env_lock);
        setenv("APP_MODE", mode, 1);
        setenv("APP_MODE", "usual", 1);
    }

    static void verify()
    {
#ifdef FIXED
        const std::lock_guard<std::mutex> guard(env_lock);
#endif
        if (std::string(std::getenv("APP_MODE")) != "usual")
            std::_Exit(1);
    }
};
} // namespace app

int main()
{
    setenv("APP_MODE", "usual", 1);
    std::thread reader(app::Settings::verify);
    std::thread writer(app::Settings::exercise, "odd");
    reader.join();
    writer.join();
}
