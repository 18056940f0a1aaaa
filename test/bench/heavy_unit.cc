// Rich in debug information. Many copies of it are linked, and each adds its own racing function.
#include <cstdlib>
#include <functional>
#include <map>
#include <regex>
#include <string>
#include <vector>

std::vector<std::function<void()>> &jobs();

namespace
{
void job()
{
    static std::map<std::string, std::wregex> wide{{"a", std::wregex(L"a+")}};
    setenv("SETTING", "1", 1);
    const char *value = getenv("SETTING");
    setenv("SETTING", value && std::regex_match(value, std::regex("1+")) ? "2" : "3", 1);
}

const bool registered = (jobs().push_back(job), true);
} // namespace
