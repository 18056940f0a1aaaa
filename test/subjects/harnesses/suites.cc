// GoogleTest suites, each chosen by a filter. All pass in the order in which they are written.
#include <gtest/gtest.h>

#include <chrono>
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

class LeavingSuite : public testing::Test
{
  public:
    static void SetUpTestSuite()
    {
        setenv("APP_SUITE", "left", 1);
    }
};

TEST_F(LeavingSuite, UsesItsOwn)
{
    EXPECT_STREQ(getenv("APP_SUITE"), "left");
}

TEST(LeavingNeighbour, NeedsItToo)
{
    EXPECT_STREQ(getenv("APP_SUITE"), "left");
}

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

static bool mode_is_usual()
{
    return getenv("APP_MODE") == std::string("usual");
}

static const int mode_is_set = setenv("APP_MODE", "usual", 1);

// The sleep only makes a plain run pass; nothing orders the read.
static void read_mode_later(bool *was_usual)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    *was_usual = mode_is_usual();
}

TEST(Unjoined, Overrides)
{
    bool was_usual = false;
    std::thread reader(read_mode_later, &was_usual);
    override_briefly();
    reader.join();
    EXPECT_TRUE(was_usual);
}

TEST(Joined, Overrides)
{
    bool was_usual = false;
    std::thread(read_mode_later, &was_usual).join();
    override_briefly();
    EXPECT_TRUE(was_usual);
}

static std::thread stray;
static bool stray_saw_usual = true;

TEST(Stray, Starts)
{
    stray = std::thread(read_mode_later, &stray_saw_usual);
}

TEST(Stray, Overrides)
{
    override_briefly();
    if (stray.joinable())
        stray.join();
    EXPECT_TRUE(stray_saw_usual);
}
