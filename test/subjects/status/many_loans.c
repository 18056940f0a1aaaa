/* many_loans COUNT: lends that many strings on the heap to putenv, for good. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--) {
        char *entry;
        if (asprintf(&entry, "LOAN_%d=1", i) < 0 || putenv(entry) != 0)
            return 1;
    }
    return 0;
}
