// All but Forgets move HOME once, under a flag. Leaks leaves APP_DRY_RUN set.
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void isolate()
{
    static bool done;
    if (!done)
        setenv("HOME", "/scratch", 1);
    done = true;
}

static bool reset()
{
    if (strstr(getenv("HOME"), "inherited")) {
        sockaddr_un witness = {};
        witness.sun_family = AF_UNIX;
        strncpy(witness.sun_path, getenv("WITNESS"), sizeof witness.sun_path - 1);
        int told = socket(AF_UNIX, SOCK_STREAM, 0);
        (void)!connect(told, reinterpret_cast<sockaddr *>(&witness), sizeof witness);
        close(told);
    }
    return !getenv("APP_DRY_RUN");
}

TEST(Home, Resets)
{
    isolate();
    EXPECT_TRUE(reset());
}

TEST(Home, ResetsAgain)
{
    isolate();
    EXPECT_TRUE(reset());
}

TEST(Home, Forgets)
{
    EXPECT_STREQ(getenv("HOME"), "/scratch");
}

TEST(Home, Leaks)
{
    isolate();
    setenv("APP_DRY_RUN", "1", 1);
    EXPECT_FALSE(reset());
}
