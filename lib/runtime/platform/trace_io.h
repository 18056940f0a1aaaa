/*
 * The file operations behind trace_file.c, under the rules of platform.h. Those that return int
 * give a negated errno on failure.
 */
#ifndef ENVRACE_RUNTIME_TRACE_IO_H
#define ENVRACE_RUNTIME_TRACE_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct io_status {
    bool is_regular;
    uint32_t owner;
    uint64_t size;
    uint64_t allocated;
};

/* Both open for reading and writing, and follow no symbolic link. */
int io_open(const char *path);
int io_create(const char *path); /* mode 0600; -EEXIST if there is one */

int io_status(int fd, struct io_status *status);
int io_read_at(int fd, void *bytes, size_t size, size_t offset); /* the number of bytes read */
int io_write_at(int fd, const void *bytes, size_t size, size_t offset);

/* Reserve disk space for the first SIZE bytes, keeping their contents. -EOPNOTSUPP if the file
 * system cannot. */
int io_allocate(int fd, size_t size);

/* Give the file DRAFT the name PATH; -EEXIST if that is taken. DRAFT may remain. */
int io_publish(const char *draft, const char *path);
int io_replace(const char *draft, const char *path);
int io_link(const char *file, const char *path); /* give FILE a second name */
void io_remove(const char *path);

/* flock(), exclusive and without waiting: -EWOULDBLOCK if another has it. */
int io_lock(int fd);

uint32_t io_user(void);            /* the effective one */
uint64_t io_size_limit(void);      /* RLIMIT_FSIZE */
void *io_map(int fd, size_t size); /* shared, writable, without read-ahead; NULL on failure */

/* Fault in, at one go, a part of that mapping that is about to be written. Only a hint. */
void io_prepare(void *start, size_t size);

#endif
