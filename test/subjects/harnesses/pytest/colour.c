/* A library for cached.py: one function keeps what it read, and one asks every time. */
#include <stdlib.h>

int colour_is_custom(void);
int shade_is_custom(void);

int colour_is_custom(void)
{
    static int is_custom = -1;
    if (is_custom < 0)
        is_custom = getenv("APP_COLOUR") != NULL;
    return is_custom;
}

int shade_is_custom(void)
{
    return getenv("APP_SHADE") != NULL;
}
