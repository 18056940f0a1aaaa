/* Preloaded, this makes CPython say that it is version 3.99. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((constructor)) static void raise_version(void)
{
    unsigned long *version = dlsym(RTLD_DEFAULT, "Py_Version");
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)version & ~(size - 1));
    if (version && mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        *version = 0x036300f0;
}
