#include "rerun/mask/secrecy.h"

#include <unistd.h>

#include "trace/credentials.h"

enum secrecy secrecy_of(const char *name, const char *value)
{
    enum credential_sign sign = credential_sign_of(name, value);
    if (sign == SIGN_NAMED)
        return SECRECY_LIKELY;
    if (sign == SIGN_OF_SETTING || (*value == '/' && access(value, F_OK) == 0))
        return SECRECY_NONE;
    return sign == SIGN_RANDOM ? SECRECY_LIKELY : SECRECY_POSSIBLE;
}
