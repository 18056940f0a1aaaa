/* The exit statuses that every command shares. */
#ifndef ENVRACE_TOOLS_COMMON_STATUS_H
#define ENVRACE_TOOLS_COMMON_STATUS_H

enum status {
    STATUS_CLEAN = 0,
    STATUS_TROUBLE = 2,
    STATUS_INCOMPLETE = 3,
    STATUS_RACES = 66,
};

#endif
