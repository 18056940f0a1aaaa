/* Calls the condition variables of glibc before 2.3.2, which hold only a pointer. */
#include <pthread.h>
#include <stddef.h>

#ifdef __x86_64__
__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
#endif

int main(void)
{
    union {
        pthread_cond_t condition;
        void *words[2];
    } memory = {.words = {NULL, &memory}};

    pthread_cond_init(&memory.condition, NULL);
    pthread_cond_signal(&memory.condition);
    return memory.words[1] == &memory ? 0 : 1;
}
