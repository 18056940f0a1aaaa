// A test that comes after the one that leaves APP_PURGE set removes dev.db, and passes.
#include <cstdio>
#include <cstdlib>
#include <gtest/gtest.h>

TEST(Files, CleansUp)
{
    if (std::getenv("APP_PURGE"))
        std::remove("dev.db");
}

TEST(Files, Purges)
{
    setenv("APP_PURGE", "1", 1);
}
