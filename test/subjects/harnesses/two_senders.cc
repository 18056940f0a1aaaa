// A test whose own threads signal it.
#include <gtest/gtest.h>

#define IN_GTEST
#include "../services/two_senders.c"

TEST(Senders, One)
{
    EXPECT_TRUE(finds_its_value("semaphore", false));
}

TEST(Senders, Both)
{
    EXPECT_TRUE(finds_its_value("semaphore", true));
}
