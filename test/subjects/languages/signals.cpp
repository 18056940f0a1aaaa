// A write and a read, ordered by the means that the argument names; "none" leaves them racing.
#include <cstdlib>
#include <future>
#include <latch>
#include <semaphore>
#include <string_view>
#include <thread>

int main(int, char **arguments)
{
    const std::string_view means = arguments[1];
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    std::latch latch(1);
    std::binary_semaphore semaphore(0);

    setenv("APP_MODE", "usual", 1);
    std::jthread writer([&] {
        setenv("APP_MODE", "odd", 1);
        setenv("APP_MODE", "usual", 1);
        promise.set_value();
        latch.count_down();
        semaphore.release();
    });
    std::jthread reader([&] {
        if (means == "promise")
            future.wait();
        else if (means == "latch")
            latch.wait();
        else if (means == "semaphore")
            semaphore.acquire();
        if (!getenv("APP_MODE"))
            std::abort();
    });
}
