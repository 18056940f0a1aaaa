/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#ifndef ENVRACE_TOOLS_COMMANDS_COMMANDS_H
#define ENVRACE_TOOLS_COMMANDS_COMMANDS_H

#include "common/status.h"

int cmd_report(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_replay(int argc, char **argv);
int cmd_why(int argc, char **argv);
int cmd_fix(int argc, char **argv);
int cmd_audit(int argc, char **argv);
int cmd_pack(int argc, char **argv);
int cmd_init(int argc, char **argv);
int cmd_doctor(int argc, char **argv);

/* The words of `cargo envrace fix ...` as `envrace fix` takes them. The caller frees the array. */
char **cmd_fix_spell_out(int *argc, char **argv);

/* Likewise for `cargo envrace audit ...`. */
char **cmd_audit_spell_out(int *argc, char **argv);

#endif
