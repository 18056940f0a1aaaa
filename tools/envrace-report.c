#include "commands/commands.h"
#include "options/settings.h"

int main(int argc, char **argv)
{
    return argc > 0 ? settings_run("report", cmd_report, argc, argv) : STATUS_TROUBLE;
}
