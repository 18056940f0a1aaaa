// Package settings reads its mode in C, as a wrapper of a C library would.
package settings

/*
#include <stdlib.h>
#include <string.h>

static int mode_is_odd(void)
{
	const char *mode = getenv("APP_MODE");
	return mode && strcmp(mode, "odd") == 0;
}
*/
import "C"

func isOdd() bool {
	return C.mode_is_odd() != 0
}
