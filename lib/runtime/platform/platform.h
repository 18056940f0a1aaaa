/*
 * Everything the runtime needs from an OS, a libc or a CPU.
 *
 * Unless it says otherwise, a function here works before any constructor has run, in a signal
 * handler and in a forked child; does not allocate, take a lock or change errno; is no cancellation
 * point; and calls nothing that a sanitizer or another preload may have interposed.
 *
 * "target.h", from the OS's own folder, adds what must be a macro or inline:
 *
 *   INTERPOSE(type, name, parameters...)  begins the definition of a hook
 *   NEXT(name)                            the function that the hook stands in front of
 *   EXPORT                                marks a function of envrace.h
 *   CALLER                                the struct caller of the function that says it
 *   platform_self(), platform_set_self()  one pointer per thread, at first NULL
 *   platform_environ()                    the address of environ
 *   PRELOAD_VARIABLE                      "LD_PRELOAD" or "DYLD_INSERT_LIBRARIES"
 *   PLATFORM_STARTS_EARLY                 false if, until the library's constructor, only the above
 *                                         can be used
 */
#ifndef ENVRACE_RUNTIME_PLATFORM_H
#define ENVRACE_RUNTIME_PLATFORM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/records.h"

/* The registers that a hook's caller will have when the hook returns. */
struct caller {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
};

#include "target.h"

/* For small statics that every process writes as it starts: the loader has already touched the page
 * of .data, while each page of .bss costs a fault or two. */
#ifdef __ELF__
#define WRITTEN_AT_START __attribute__((section(".data")))
#else
#define WRITTEN_AT_START
#endif

/* ---- The process ---- */

uint32_t platform_pid(void);
uint32_t platform_parent_pid(void);
bool platform_process_exists(uint32_t pid);
uint64_t platform_now(void);        /* monotonic nanoseconds, comparable between processes */
uint64_t platform_wall_clock(void); /* nanoseconds since 1970 */
void platform_random(uint64_t key[2]);
bool platform_is_privileged(void);                  /* as secure_getenv decides */
void platform_describe(struct record_image *image); /* fills libc, its version and cpu */
char **platform_arguments(void);                    /* NULL-terminated; never NULL */
bool platform_executable(char *path, size_t size);
bool platform_folder(char *path, size_t size);
uint64_t platform_folder_identity(void); /* of its device and inode; 0 if they cannot be had */
unsigned platform_umask(void);
const char *platform_library_path(void); /* this library, as the loader named it */
void platform_warn(const char *line);    /* one write to stderr that raises no signal */
void platform_execute(const char *path, char **arguments, char **environment);

/*
 * The environment to start PROGRAM with: ENVIRONMENT itself, or, if loading this library would kill
 * that child (arm64e on macOS), a copy without it in the SCRATCH_COUNT pointers at SCRATCH.
 */
char *const *platform_child_environment(const char *program, bool searches_path,
                                        char *const *environment, char **scratch,
                                        size_t scratch_count);

/* Zeroed private memory, or NULL. */
void *platform_map(size_t size);
void *platform_map_shared(size_t size); /* with the children that are forked later */
void platform_unmap(void *memory, size_t size);

/* Cheaper than a peek, but the answer holds only while nobody unmaps the page. */
bool platform_is_readable(uintptr_t address);

/* Whether ADDRESS lies in the main executable, or among the strings that the process was started
 * with, and so is never freed. False where that cannot be told. One thread at a time may ask. */
bool platform_is_permanent(uintptr_t address);

/* The system calls of this process are watched by the tool's sandbox, which lets a peek through. */
void platform_note_sandbox(void);

/* Copy from an address that may not be readable. */
bool platform_peek(void *to, uintptr_t from, size_t size);

enum {
    PLATFORM_MOST_PEEKS = 16
};

/* The same for COUNT pieces of SIZE bytes, laid end to end. Returns how many came before the first
 * that is not readable. */
unsigned platform_peek_pieces(void *to, const uintptr_t *from, unsigned count, size_t size);

/* ---- Files ---- */

/* Map the file at PATH privately for reading, or return NULL. */
const void *platform_map_file(const char *path, size_t *size);

/* A number for the file open at FD, equal for all its descriptors; 0 if FD is closed. */
uint64_t platform_file_identity(int fd);
bool platform_is_terminal(int fd);
bool platform_file_path(int fd, char *path, size_t size);

enum post_result {
    POST_DONE,
    POST_FULL, /* worth trying again */
    POST_FAILED
};

/* Write at most 512 bytes, all or none, to the named pipe at PATH. Raises no signal. */
enum post_result platform_post(const char *path, const void *bytes, size_t size);

void platform_close(int fd);

/* ---- Threads ---- */

uint64_t platform_thread_id(void);
uint64_t platform_thread_handle(void); /* pthread_self() */
bool platform_is_main_thread(void);
size_t platform_thread_name_limit(void); /* bytes that a thread's name is cut to */

/* Whether the kernel has thread ID of this process asleep. True where it cannot be told. */
bool platform_thread_asleep(uint64_t id);

/* The threads of this process that can still run its code, whoever started them: 1, 2 for more, or
 * 0 if they cannot be counted. */
unsigned platform_count_threads(void);

/* Whether no thread has ever been started through libc, by anyone. False where that costs a call to
 * the OS. One thread at a time may ask. */
bool platform_has_made_no_thread(void);

/* Call ENDED(VALUE) as the calling thread ends, after the host's own thread destructors. ENDED is
 * the same function in every call, and VALUE is aligned like an int. */
void platform_at_thread_end(void (*ended)(void *), void *value);

/* Sleep while *WORD is EXPECTED, for at most NANOSECONDS. May return early. */
void platform_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds);
void platform_wake_all(_Atomic uint32_t *word);
void platform_yield(void);

/* ---- libc ---- */

/*
 * Send libc's own calls of getenv to REPLACEMENT. Only while the process has one thread. Returns
 * false if that is refused. Afterwards libc's getenv must not be relied on to scan.
 */
bool platform_hook_libc_getenv(char *(*replacement)(const char *));

/* A getenv that a scan of environ cannot stand in for, or NULL: another preload's, or one that
 * takes a lock. */
char *(*platform_foreign_getenv(void))(const char *);

/* Send the calls that Rust's std makes of libc's NAME to REPLACEMENT, whether std lies in the main
 * executable or in a library. An import that was not found stays so. False if none was changed. */
bool platform_redirect_import(const char *name, platform_function replacement);

/* The same for the calls made by the module that holds ADDRESS. */
bool platform_redirect_import_at(uintptr_t address, const char *name,
                                 platform_function replacement);

/* The same for as many of the objects loaded at start-up as the OS lets it reach. */
bool platform_redirect_all_imports(const char *name, platform_function replacement);

enum module_choice {
    MODULES_OF_ANY_IMPORTS = 1 << 0, /* else those that cannot name environ may be left out */
    MODULES_OPENED_LATER = 1 << 1    /* else those loaded at start-up; takes the loader's lock */
};

/* Visit an address in each of the host's modules, libc and the loader apart. */
void platform_each_module(unsigned choice, void (*visit)(uintptr_t address, void *), void *context);

/* An exported symbol of the objects loaded at start-up, or NULL. SIZE may be NULL. */
void *platform_find_symbol(const char *name, size_t *size);

/* Set POINTER to the function NAME, found in the same way. False if there is none. */
#define FIND_FUNCTION(pointer, name)                                                               \
    (((pointer) = (__typeof__(pointer))(uintptr_t)platform_find_symbol(name, NULL)) != NULL)

/* ---- Modules and statics ---- */

/*
 * Describe the module that holds ADDRESS, code or data: all of MODULE but its head, of which only
 * the flags are set. Returns its path, which lives as long as the module and may be relative, or
 * NULL if there is no such module. The main executable's path is "".
 */
const char *platform_find_module(uintptr_t address, struct record_module *module);

struct static_object {
    const char *name; /* mangled; "" for several that have lost their names, as by stripping */
    uintptr_t address;
    size_t size;
};

/* The host flags that the main executable itself shows. */
unsigned platform_host_flags(void);

/* The same without those of a harness, which take a search of all its constants. */
unsigned platform_language_flags(void);

/* Whether the main executable names environ, though it starts no program to pass that to. */
bool platform_looks_at_environ(void);

/* Visit the main executable's writable statics. Names stay valid for the life of the process. */
void platform_each_static(void (*visit)(const struct static_object *, void *), void *context);

/* ---- Unwinding ---- */

/* The addresses that a thread's own stack may occupy; both 0 when unknown. */
struct stack_bounds {
    uintptr_t low;
    uintptr_t high;
};

/* For the main thread. */
struct stack_bounds platform_main_stack(void);

/* The stack size that a thread created with ATTRIBUTES (a pthread_attr_t, or NULL) will have. */
size_t platform_stack_size(const void *attributes);

enum {
    STACK_MAX_PROOFS = 2 * RECORD_MAX_FRAMES
};

/*
 * The stack words that a walk depended on. A later call with the same caller pc and sp (and fp, if
 * uses_fp) has the same frames if all of them are unchanged and no module has been unloaded.
 */
struct stack_proof {
    bool valid; /* false: this walk cannot be repeated from a cache */
    bool uses_fp;
    uint32_t count;
    uintptr_t outermost_fp_slot; /* where the last frame that saved a frame pointer did so, or 0 */
    uint32_t offsets[STACK_MAX_PROOFS]; /* from the caller's sp */
    uintptr_t words[STACK_MAX_PROOFS];
};

/* Choose the back end; NAME is ENVRACE_UNWINDER or NULL. Only from the constructor, as it may load
 * a library. Returns false, and keeps the default, if that back end cannot be had. */
bool unwind_select(const char *name);

/*
 * Store up to RECORD_MAX_FRAMES return addresses, from CALLER's pc outwards, leaving out this
 * library's frames. Returns their number, at least 1. PROOF may be NULL. Reads no stack word
 * outside BOUNDS itself; on another stack (a signal's, a coroutine's) it leaves the walk to the
 * back end.
 */
unsigned unwind_stack(const struct caller *caller, const struct stack_bounds *bounds,
                      uint64_t *frames, struct stack_proof *proof);

/* Forget what is known about code addresses. Called around dlclose. */
void unwind_forget(void);

#endif
