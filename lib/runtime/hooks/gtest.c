#include "runtime/hooks/gtest.h"

#include <stdio.h>

#include "runtime/events/test_binary.h"
#include "runtime/events/test_spans.h"
#include "runtime/hooks/cxx_statics.h"

static void hear(const char *format, va_list arguments)
{
    struct thread *self = thread_enter();
    if (!self)
        return;
    struct text test = text_over(self->name, sizeof self->name);
    enum gtest_sign sign = gtest_read_print(format, arguments, &test);
    if (sign == GTEST_STARTS && !(runtime.host_flags & HOST_GTEST)) {
        test_binary_begin_harness(self, HOST_GTEST);
        cxx_statics_follow();
    }
    if (sign == GTEST_BEGINS && runtime.host_flags & HOST_GTEST)
        test_span_begin(self, self->name);
    else if (sign == GTEST_ENDS)
        test_span_end(self);
    thread_leave(self);
}

/* Which of these GoogleTest calls depends on how it was optimised and hardened. */
#define PRINTS(format, first) __attribute__((__format__(printf, format, first)))

PRINTS(1, 0) static int heard_vprintf(const char *format, va_list arguments)
{
    hear(format, arguments);
    return NEXT(vprintf)(format, arguments);
}

PRINTS(2, 0) static int heard_vprintf_checked(int level, const char *format, va_list arguments)
{
    hear(format, arguments);
    return NEXT_OF_TYPE(__typeof__(&heard_vprintf_checked), "__vprintf_chk")(level, format,
                                                                             arguments);
}

PRINTS(2, 0) static int heard_vfprintf(FILE *file, const char *format, va_list arguments)
{
    hear(format, arguments);
    return NEXT(vfprintf)(file, format, arguments);
}

PRINTS(3, 0)
static int heard_vfprintf_checked(FILE *file, int level, const char *format, va_list arguments)
{
    hear(format, arguments);
    return NEXT_OF_TYPE(__typeof__(&heard_vfprintf_checked), "__vfprintf_chk")(file, level, format,
                                                                               arguments);
}

PRINTS(1, 2) static int heard_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = heard_vprintf(format, arguments);
    va_end(arguments);
    return result;
}

PRINTS(2, 3) static int heard_printf_checked(int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = heard_vprintf_checked(level, format, arguments);
    va_end(arguments);
    return result;
}

void gtest_listen(uintptr_t code)
{
    static const struct {
        const char *name;
        platform_function replacement;
    } prints[] = {
        {"printf", (platform_function)heard_printf},
        {"vprintf", (platform_function)heard_vprintf},
        {"vfprintf", (platform_function)heard_vfprintf},
        {"__printf_chk", (platform_function)heard_printf_checked},
        {"__vprintf_chk", (platform_function)heard_vprintf_checked},
        {"__vfprintf_chk", (platform_function)heard_vfprintf_checked},
    };
    struct thread *self = thread_enter();
    for (size_t i = 0; self && i < COUNT_OF(prints); i++)
        platform_redirect_import_at(code, prints[i].name, prints[i].replacement);
    thread_leave(self);
}
