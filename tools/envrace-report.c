#include "commands.h"

int main(int argc, char **argv)
{
    return argc > 0 ? cmd_report(argc, argv) : STATUS_TROUBLE;
}
