#include "runtime/platform/common/backtrace.h"

#include <errno.h>
#include <unwind.h>

bool backtrace_add(struct backtrace *backtrace, uintptr_t pc)
{
    bool is_own = pc >= backtrace->own_code_start && pc < backtrace->own_code_end;

    if (!pc)
        return false;
    if (backtrace->count ? !is_own : pc == backtrace->first_pc)
        backtrace->frames[backtrace->count++] = pc;
    return backtrace->count < RECORD_MAX_FRAMES && ++backtrace->steps < BACKTRACE_MAX_STEPS;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *backtrace)
{
    int interrupted = 0;
    uintptr_t pc = _Unwind_GetIPInfo(frame, &interrupted);

    /* Readers step back from a return address, so make an interrupted pc look like one. */
    return backtrace_add(backtrace, interrupted ? pc + 1 : pc) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void backtrace_walk(struct backtrace *backtrace)
{
    int saved_errno = errno;

    _Unwind_Backtrace(add_frame, backtrace);
    errno = saved_errno;
}
