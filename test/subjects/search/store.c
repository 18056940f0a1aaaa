/* A fetched library that reads the environment when it is first used, as SQLite does. */
#include <stdatomic.h>
#include <stdlib.h>

#line 1 "/cargo/registry/src/index/store-1.0.0/store.c"
int store_open(void);
int store_open(void)
{
    static atomic_flag is_set_up = ATOMIC_FLAG_INIT;
    return !atomic_flag_test_and_set(&is_set_up) && getenv("STORE_TMPDIR") != NULL;
}
