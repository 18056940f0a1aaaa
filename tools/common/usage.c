#include "common/usage.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/status.h"
#include "output/inert.h"

int complain(const char *command, const char *format, ...)
{
    char message[4 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct arena arena = {0};
    fprintf(stderr, "%s: %s\n", command, inert_line(&arena, message));
    arena_free(&arena);
    return STATUS_TROUBLE;
}

int complain_of_option(const char *command, int option, char *const *argv)
{
    const char *word = argv[optind - 1];
    if (option == ':')
        return complain(command, "%s needs a value; see %s --help", word, command);
    if (optopt > ' ' && optopt <= '~' && !starts_with(word, "--"))
        return complain(command, "unknown option -%c; see %s --help", optopt, command);
    if (optopt)
        return complain(command, "%.*s takes no value; see %s --help", (int)strcspn(word, "="),
                        word, command);
    return complain(command, "unknown option %s; see %s --help", word, command);
}

int next_option_around(int argc, char **argv, const struct option *options, const char **operand)
{
    int option = getopt_long(argc, argv, "+:h", options, NULL);
    if (option != -1 || *operand || optind == argc || strcmp(argv[optind - 1], "--") == 0)
        return option;
    *operand = argv[optind++];
    return getopt_long(argc, argv, "+:h", options, NULL);
}

int finish_stdout(const char *command, int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    return complain(command, "cannot write the output: %s", strerror(errno));
}

int print_version(const char *command)
{
    printf("%s %s\n", command, ENVRACE_VERSION);
    return finish_stdout(command, STATUS_CLEAN);
}
