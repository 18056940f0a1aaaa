// Runs ten of the jobs, from units all over the binary, on each of two threads.
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

std::vector<std::function<void()>> &jobs()
{
    static std::vector<std::function<void()>> all;
    return all;
}

static void run_some()
{
    for (size_t i = 0; i < 10; i++)
        jobs()[i * jobs().size() / 10]();
}

int main()
{
    setenv("SETTING", "0", 1);
    std::thread other(run_some);
    run_some();
    other.join();
}
