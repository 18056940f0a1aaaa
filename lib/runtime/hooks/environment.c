#include <stdlib.h>
#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/protection.h"
#include "runtime/events/access.h"
#include "runtime/hooks/gtest.h"
#include "runtime/hooks/pytest.h"
#include "runtime/start.h"

/* 0 for a name that libc refuses. */
static size_t valid_length(const char *name)
{
    return name && !strchr(name, '=') ? strlen(name) : 0;
}

INTERPOSE(char *, getenv, const char *name)
{
    struct caller caller = CALLER;
    runtime_start();
    char *value = access_read(&caller, OP_GETENV, name, 0);
    gtest_notice_read(&caller, name);
    return value;
}

INTERPOSE(int, setenv, const char *name, const char *value, int overwrite)
{
    struct caller caller = CALLER;
    struct access access;
    size_t length = value ? valid_length(name) : 0;
    pytest_before_setting(&caller, name, length, value);
    runtime_start();
    access_begin_write(&access, &caller, OP_SETENV, name, length, value, overwrite);
    int result = (protection_is_on() ? protection_setenv : NEXT(setenv))(name, value, overwrite);
    access_end_write(&access, result == 0);
    return result;
}

INTERPOSE(int, unsetenv, const char *name)
{
    struct caller caller = CALLER;
    struct access access;
    runtime_start();
    access_begin_write(&access, &caller, OP_UNSETENV, name, valid_length(name), NULL, true);
    int result = protection_is_on() ? protection_unsetenv(name) : NEXT(unsetenv)(name);
    access_end_write(&access, result == 0);
    pytest_after_removing(name, access.name_length);
    return result;
}

INTERPOSE(int, putenv, char *entry)
{
    struct caller caller = CALLER;
    struct access access;
    size_t length = entry ? environment_name_length(entry) : 0;
    const char *value = length && entry[length] ? entry + length + 1 : NULL;
    pytest_before_setting(&caller, entry, length, value);
    runtime_start();
    access_begin_write(&access, &caller, OP_PUTENV, entry, length, value, true);
    int result = protection_is_on() ? protection_putenv(entry) : NEXT(putenv)(entry);
    access_end_write(&access, result == 0);
    return result;
}
