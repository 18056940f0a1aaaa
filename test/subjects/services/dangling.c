/* dangling WAY: each way that leaves a pointer behind has a twin, which ends in "_right". */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

extern char **environ; /* NOLINT(readability-redundant-declaration): not in every libc's headers */
static int is_right;

#ifdef PLUGIN

void enable(int copies);
void enable(int copies)
{
    static char entry[] = "SENSOR_MODE=1";
    if ((copies ? setenv("SENSOR_MODE", "1", 1) : putenv(entry)) != 0)
        abort();
}

#else

APART static void use_zone(void)
{
    char entry[64];
    snprintf(entry, sizeof entry, "ZONE=%d", is_right);
    putenv(entry);
    getenv("ZONE");
    if (is_right)
        unsetenv("ZONE");
}

/* Deep enough that its stack pointer says nothing about the frame that has ended. */
APART static void read_deep_down(void)
{
    volatile int scratch[128] = {0};
    scratch[1] = getenv("UNRELATED") != NULL;
}

__attribute__((always_inline)) static inline void use_zone_inline(void)
{
    char entry[64];
    snprintf(entry, sizeof entry, "ZONE=%d", is_right);
    putenv(entry);
    if (is_right)
        unsetenv("ZONE");
}

APART static void go_on_after_inline(void)
{
    use_zone_inline();
    getenv("UNRELATED");
    unsetenv("ZONE");
}

APART static void lend_from_heap(void)
{
    char *entry = strdup("ZONE=heap");
    putenv(entry);
    if (is_right) {
        entry[strlen("ZONE=")] = 'H'; /* a value may be edited, and a replaced string freed */
        setenv("ZONE", "copy", 1);
    }
    memset(entry, 1, strlen(entry)); /* not every allocator spoils what it frees */
    __asm__ volatile("" : : "r"(entry) : "memory");
    free(entry);
}

/* As an allocator would, with a link whose first byte looks like the end of a text. */
APART static void lend_and_link(void)
{
    char *entry = strdup("ZONE=linked");
    void *next = aligned_alloc(256, 256);
    putenv(entry);
    if (is_right)
        unsetenv("ZONE");
    memcpy(entry, (const void *)&next, sizeof next);
    __asm__ volatile("" : : "r"(entry) : "memory");
}

static void *configure(void *unused)
{
    char entry[] = "ZONE=thread";
    if ((is_right ? setenv("ZONE", "thread", 1) : putenv(entry)) != 0)
        abort();
    return unused;
}

static void *start_job(void *list)
{
    pid_t child;
    char program[] = "/bin/sh", option[] = "-c", script[] = ":";
    if (!posix_spawn(&child, program, NULL, NULL, (char *[]){program, option, script, NULL}, list))
        waitpid(child, NULL, 0);
    return NULL;
}

static void *idle(void *unused)
{
    return unused;
}

static void run(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, argument);
    pthread_join(thread, NULL);
}

APART static void add_settings(void)
{
    char name[32];
    for (int i = 0; i < 200; i++) {
        snprintf(name, sizeof name, "LATER_%d", i);
        setenv(name, "x", 1);
    }
}

/* The twin's copy is as large as the array that was freed, and so may get its address. */
static void keep_list(void)
{
    setenv("QUEUE_ROOT", "/", 1);
    char **list = environ;
    size_t count = 0;
    while (list[count])
        count++;
    void *neighbour = malloc(4096);
    add_settings();
    if (is_right && (list = calloc(count + 1, sizeof *list)))
        memcpy(list, environ, count * sizeof *list);
    run(start_job, list);
    if (is_right)
        free(list);
    free(neighbour);
}

/* A plain run survives all of this, since it never reads the entry. */
static void unload(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*enable)(int) = plugin ? (void (*)(int))dlsym(plugin, "enable") : NULL;
    if (!enable)
        abort();
    enable(is_right);
    dlclose(plugin);
    run(idle, NULL);
    if (fork() == 0)
        _exit(0);
    int status = 1;
    wait(&status);
    run(start_job, environ);
    _exit(status != 0);
}

static void pass_bad_lists(void)
{
    char *hole = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    run(start_job, hole);
    run(start_job, (char *[]){hole, NULL});
}

int main(int count, char **arguments)
{
    char own[] = "OWN=main"; /* main's frame lasts */
    const char *way = arguments[1];
    putenv(own);
    is_right = strstr(way, "_right") != NULL;
    if (strncmp(way, "frame", strlen("frame")) == 0)
        use_zone();
    if (strncmp(way, "inlined", strlen("inlined")) == 0)
        go_on_after_inline();
    if (strncmp(way, "heap", strlen("heap")) == 0)
        lend_from_heap();
    if (strncmp(way, "link", strlen("link")) == 0)
        lend_and_link();
    if (strncmp(way, "thread", strlen("thread")) == 0)
        run(configure, NULL);
    if (strncmp(way, "list", strlen("list")) == 0)
        keep_list();
    if (strncmp(way, "library", strlen("library")) == 0 && count > 2)
        unload(arguments[2]);
    if (strcmp(way, "bad_lists") == 0)
        pass_bad_lists();
    read_deep_down();
    exit(0);
}

#endif
