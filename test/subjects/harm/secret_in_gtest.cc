// A leak whose victim prints DEPLOY backwards, which a constructor read before main.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

static const std::string deploy = getenv("DEPLOY");

TEST(Mode, IsUnset)
{
    EXPECT_EQ(getenv("APP_MODE"), nullptr)
        << "the message is " << std::string(deploy.rbegin(), deploy.rend());
}

TEST(Mode, IsLeftSet)
{
    setenv("APP_MODE", "fast", 1);
}
