// One thread adds new variables while another calls getaddrinfo on a numeric host, which reads no
// variable in glibc 2.36.
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *add_names(void *arg)
{
    char name[32];
    for (int i = 0; i < 200; i++) {
        snprintf(name, sizeof name, "SLOT_%d", i);
        setenv(name, "x", 1);
    }
    return arg;
}

static void *parse_address(void *arg)
{
    struct addrinfo hints = {
        .ai_family = AF_INET, .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    for (int i = 0; i < 200; i++) {
        struct addrinfo *result;
        if (getaddrinfo("127.0.0.1", NULL, &hints, &result))
            exit(1);
        freeaddrinfo(result);
    }
    return arg;
}

int main(void)
{
    pthread_t a, b;
    pthread_create(&a, NULL, parse_address, NULL);
    pthread_create(&b, NULL, add_names, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
