// The read is libc's own, so no frame pointer leads from it back to Go.
package main

/*
#include <time.h>

static void stamp(void)
{
	struct tm parts = {.tm_year = 100, .tm_mday = 1};
	mktime(&parts);
}
*/
import "C"

func logLine() {
	C.stamp()
}

func main() {
	logLine()
}
