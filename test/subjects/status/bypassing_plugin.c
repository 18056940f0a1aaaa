/* Code that calls nothing. With INNOCENT, a system call that takes no path, and an operand that
 * spells one. */
#include <sys/syscall.h>

#ifdef __x86_64__
#define CALL(number, result) __asm__ volatile("syscall" : "=a"(result) : "a"(number) : "rcx", "r11")
#elif defined __aarch64__
#define CALL(number, result)                                                                       \
    register long x8 __asm__("x8") = (number), x0 __asm__("x0");                                   \
    __asm__ volatile("svc 0" : "=r"(x0) : "r"(x8));                                                \
    (result) = x0
#else
#define CALL(number, result) __asm__ volatile("int $0x80" : "=a"(result) : "a"(number))
#endif

#ifdef INNOCENT

long own_thread(void)
{
    long result;
    CALL(SYS_gettid, result);
    return result;
}

int scramble(int number)
{
    return number ^ 0x7a050f7a;
}

#else

extern char **environ;

int count_variables(void)
{
    int count = 0;
    while (environ[count])
        count++;
    return count;
}

long call_kernel(long number)
{
    long result;
    CALL(number, result);
    return result;
}

#endif
