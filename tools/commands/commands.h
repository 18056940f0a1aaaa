/* The subcommands. */
#ifndef ENVRACE_TOOLS_COMMANDS_COMMANDS_H
#define ENVRACE_TOOLS_COMMANDS_COMMANDS_H

#include "common/status.h"
#include "options/subcommand.h"

extern const struct subcommand cmd_run, cmd_replay, cmd_why, cmd_fix, cmd_audit, cmd_report,
    cmd_pack, cmd_init, cmd_doctor;

#endif
