#include "commands/commands.h"
#include "common/usage.h"

int main(int argc, char **argv)
{
    survive_closed_pipes();
    return argc > 0 ? subcommand_run(&cmd_report, "envrace-report", false, argv + 1)
                    : STATUS_TROUBLE;
}
