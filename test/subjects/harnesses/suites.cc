// GoogleTest suites, each chosen by a filter. All pass in the order in which they are written.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <thread>

static void expect_default()
{
    EXPECT_EQ(getenv("APP_URL"), nullptr) << "the address is overridden";
}

TEST(LeakyReader, DISABLED_NeverRuns)
{
}

TEST(LeakyReader, UsesDefault)
{
    expect_default();
}

TEST(LeakyWriter, Unrelated)
{
}

TEST(LeakyWriter, Overrides)
{
    setenv("APP_URL", "elsewhere", 1);
}

class Restoring : public testing::Test
{
    void TearDown() override
    {
        unsetenv("APP_URL");
    }
};

TEST_F(Restoring, UsesDefault)
{
    expect_default();
}

TEST_F(Restoring, Overrides)
{
    setenv("APP_URL", "elsewhere", 1);
}

TEST(RestoringDeathTest, Exits)
{
    EXPECT_EXIT(_Exit(getenv("APP_URL") ? 1 : 7), testing::ExitedWithCode(7), "");
}

class RestoringSuite : public testing::TestWithParam<int>
{
  public:
    static void SetUpTestSuite()
    {
        setenv("APP_URL", "shared", 1);
    }

    static void TearDownTestSuite()
    {
        unsetenv("APP_URL");
    }
};

TEST_P(RestoringSuite, UsesShared)
{
    EXPECT_STREQ(getenv("APP_URL"), "shared");
}

INSTANTIATE_TEST_SUITE_P(Restoring, RestoringSuite, testing::Values(1, 2));

static const std::string &cached_colour()
{
    static const std::string colour = getenv("APP_COLOUR") ? "custom" : "plain";
    return colour;
}

TEST(Cached, UsesDefault)
{
    EXPECT_EQ(cached_colour(), "plain");
}

TEST(Cached, Overrides)
{
    setenv("APP_COLOUR", "vivid", 1);
    cached_colour();
    unsetenv("APP_COLOUR");
}

static void override_briefly()
{
    setenv("APP_MODE", "odd", 1);
    setenv("APP_MODE", "usual", 1);
}

static void read_mode()
{
    EXPECT_NE(getenv("APP_MODE"), nullptr);
}

TEST(Unjoined, Overrides)
{
    setenv("APP_MODE", "usual", 1);
    std::thread reader(read_mode);
    override_briefly();
    reader.join();
}

TEST(Joined, Overrides)
{
    setenv("APP_MODE", "usual", 1);
    std::thread(read_mode).join();
    override_briefly();
}
