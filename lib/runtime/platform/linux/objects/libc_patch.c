/* libc calls its own getenv directly, so only a jump written over that function sees those reads.
 */
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/platform/linux/kernel.h"
#include "runtime/platform/linux/objects/loader.h"
#include "runtime/platform/platform.h"

struct patch {
    unsigned char code[24];
    size_t size;
};

static void append(struct patch *patch, const void *bytes, size_t size)
{
    memcpy(patch->code + patch->size, bytes, size);
    patch->size += size;
}

#ifdef __aarch64__

static void append_instruction(struct patch *patch, uint32_t instruction)
{
    append(patch, &instruction, sizeof instruction);
}

static struct patch compose_jump(uintptr_t from, uintptr_t to)
{
    const intptr_t reach = (intptr_t)1 << 27;
    struct patch patch = {.size = 0};

    append_instruction(&patch, 0xd503245f); /* bti c, for callers that come through a pointer */
    intptr_t distance = (intptr_t)(to - (from + patch.size));
    if (distance >= -reach && distance < reach) {
        append_instruction(&patch, 0x14000000 | ((uint32_t)distance >> 2 & 0x03ffffff)); /* b */
    } else {
        append_instruction(&patch, 0x58000050); /* ldr x16, .+8 */
        append_instruction(&patch, 0xd61f0200); /* br x16 */
        append(&patch, &to, sizeof to);
    }
    return patch;
}

static bool is_breakpoint(const unsigned char *code)
{
    uint32_t instruction;

    memcpy(&instruction, code, sizeof instruction);
    return (instruction & 0xffe0001f) == 0xd4200000;
}

#else

static struct patch compose_jump(uintptr_t from, uintptr_t to)
{
    enum {
        ENDBR_SIZE = 4,
        NEAR_JUMP_SIZE = 5
    };
    struct patch patch = {.size = 0};

    if (memcmp((const void *)from, "\xf3\x0f\x1e", ENDBR_SIZE - 1) == 0)
        append(&patch, (const void *)from, ENDBR_SIZE);
    intptr_t distance = (intptr_t)(to - (from + patch.size + NEAR_JUMP_SIZE));
    int32_t near = (int32_t)distance;
    if (near == distance) {
        append(&patch, "\xe9", 1);
        append(&patch, &near, sizeof near);
    } else {
        append(&patch, "\xff\x25\0\0\0\0", 6); /* jmp *0(%rip) */
        append(&patch, &to, sizeof to);
    }
    return patch;
}

static bool is_breakpoint(const unsigned char *code)
{
    return code[0] == 0xcc || (code[0] == 0xf3 && code[4] == 0xcc);
}

#endif

/* Another library's constructor may have started a thread. Only glibc 2.32 and later tell. */
extern const char libc_single_threaded __asm__("__libc_single_threaded") __attribute__((weak));

bool platform_hook_libc_getenv(char *(*replacement)(const char *))
{
    size_t room = 0;
    uintptr_t entry = loader_libc_symbol("getenv", &room);

    /* A debugger would later put its saved byte back, into the middle of the jump. */
    if (!entry || is_breakpoint((const unsigned char *)entry))
        return false;
    if (&libc_single_threaded && !libc_single_threaded)
        return false;
    struct patch patch = compose_jump(entry, (uintptr_t)replacement);
    if (patch.size > room)
        return false;

    /* The page stays executable throughout: a refusal then leaves it as it was. */
    uintptr_t page = entry & ~(kernel_auxiliary(AT_PAGESZ) - 1);
    size_t length = entry + patch.size - page;
    if (KERNEL(mprotect, page, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    memcpy((void *)entry, patch.code, patch.size);
    __builtin___clear_cache((char *)entry, (char *)entry + patch.size);
    KERNEL(mprotect, page, length, PROT_READ | PROT_EXEC);
    return true;
}
