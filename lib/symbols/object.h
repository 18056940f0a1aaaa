/* What the symbol cache needs from an object file. Each OS implements it in platform/. */
#ifndef ENVRACE_SYMBOLS_OBJECT_H
#define ENVRACE_SYMBOLS_OBJECT_H

#include <sys/stat.h>

#include "symbols/frame.h"
#include "symbols/machine_code.h"
#include "symbols/ranges.h"
#include "trace/records.h"

/* The file that a trace says was loaded. */
struct module_identity {
    const char *path;
    enum cpu_kind cpu;
    unsigned flags; /* enum module_flag */
    uint64_t file_size;
    uint64_t file_mtime;
    size_t build_id_size;
    uint8_t build_id[RECORD_BUILD_ID_BYTES];
};

/* The value of each range is its mangled name, which lives as long as the object. */
struct symbol_table {
    struct ranges functions;
    struct ranges statics;
};

/* Any part may be missing. The strings live as long as the object. */
struct source_frame {
    const char *linkage_name; /* mangled */
    const char *name;         /* for reading, with its enclosing scopes */
    const char *file;
    unsigned line;
    unsigned column;
};

struct source_frames {
    VEC(struct source_frame) list; /* innermost first; all but the last are inlined */
};

/*
 * Open MODULE's file and fill TABLE. NULL if it is not the recorded file; the cause is worded to
 * follow the path.
 */
struct object *object_open(const struct module_identity *module, struct symbol_table *table,
                           struct error *error);
void object_close(struct object *object);

/* Whether debug information was found for it. */
bool object_has_lines(struct object *object);

/* Adds nothing without debug information for ADDRESS. */
void object_frames(struct object *object, uint64_t address, struct source_frames *frames);

/* The type of the static at ADDRESS, whose demangled name is NAME, or NULL. */
const char *object_static_type(struct object *object, uint64_t address, const char *name);

/* False if all that is left of the file is its debug information. */
bool object_code(struct object *object, struct machine_code *code);

/* See symbols_frame_owner(). */
const char *object_frame_owner(struct object *object, uint64_t address);

/* ---- For the implementations ---- */

/* A descriptor for reading, or -1 with the cause. Never opens a device nor waits on a pipe. */
int regular_file_open(const char *path, struct stat *status, struct error *error);

/* False, with the cause, unless a file with this build ID, size and time is the recorded one. */
bool module_matches(const struct module_identity *module, const void *build_id,
                    size_t build_id_size, uint64_t file_size, uint64_t file_mtime,
                    struct error *error);

#endif
