/* demangle CXXFILT: for each symbol on stdin, print this system's name for it, a tab and that
 * program's. */
#include <stdio.h>
#include <string.h>

#include "symbols/cxxfilt.h"
#include "symbols/demangler.h"

int main(int argc, char **argv)
{
    struct cxxfilt cxxfilt = {.program = argv[argc - 1]};
    char *symbol = NULL;
    size_t room = 0;
    bool runs = true;
    while (getline(&symbol, &room, stdin) > 0 && (runs = cxxfilt_start(&cxxfilt))) {
        symbol[strcspn(symbol, "\n")] = '\0';
        char *own = demangler_run(symbol), *other = cxxfilt_demangle(&cxxfilt, symbol);
        printf("%s\t%s\n", own ? own : "", other ? other : "");
        free(own);
        free(other);
    }
    free(symbol);
    cxxfilt_stop(&cxxfilt);
    return !runs;
}
