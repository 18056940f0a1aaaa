/* Names and source lines for the addresses in a trace. Every answer is cached. */
#ifndef ENVRACE_SYMBOLS_SYMBOLS_H
#define ENVRACE_SYMBOLS_SYMBOLS_H

#include "base/base.h"
#include "symbols/frame.h"
#include "trace/cargo_names.h"
#include "trace/records.h"

/* All that the functions below return lives until symbols_free(). */
struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);

/* Count the sources below FOLDER, where a recorded command started, as the user's. */
void symbols_add_workspace(struct symbols *symbols, const char *folder);

/* Look for the binaries of doctests in FOLDER: see AUDIT_VARIABLE. */
void symbols_set_kept_doctests(struct symbols *symbols, const char *folder);

/*
 * The handle for a recorded module; equal files share one. Opens nothing yet. A file that has been
 * rebuilt or deleted since gives a warning when it is first needed, and no names.
 */
struct symbol_file *symbols_file(struct symbols *symbols, const struct record_module *module,
                                 const char *path, enum cpu_kind cpu);

/* The frames at ADDRESS, an address in the file, innermost first: at least one. */
const struct frame *symbols_frames(struct symbol_file *file, uint64_t address, size_t *count);

/* The function around ADDRESS, from the symbol table alone, which is cheap. NULL if unknown. */
const char *symbols_function(struct symbol_file *file, uint64_t address);

/* The static around ADDRESS, or NULL. */
const struct data_symbol *symbols_data(struct symbol_file *file, uint64_t address);

/* The type of the static that starts at ADDRESS, such as "Mutex<()>". NULL without debug
 * information. */
const char *symbols_data_type(struct symbol_file *file, uint64_t address);

#define BYPASSES_UNKNOWN "?"

/* Some functions that do KIND, a line each, which is empty for one with no name; or NULL. It is
 * BYPASSES_UNKNOWN, with no warning, if the file is missing or its CPU has no search. */
const char *symbols_bypasses(struct symbol_file *file, enum bypass kind);

/* If every array and structure that is in scope at ADDRESS belongs to inlined calls, the function
 * of the outermost such call; else NULL. */
const char *symbols_frame_owner(struct symbol_file *file, uint64_t address);

/* Whether PATH is a file of the system's, an interpreter, or a library that comes with a language.
 */
bool module_is_of_runtime(const char *path);

/* NAME itself if it is not mangled. */
const char *symbols_demangle(struct symbols *symbols, const char *name);

/* One line for each file that could not be used. */
const char *const *symbols_warnings(const struct symbols *symbols, size_t *count);

/* Every answer given so far, as text to store in a trace. The caller frees it. */
char *symbols_export(const struct symbols *symbols);

/* Take over stored answers, which then need no file. The text is not trusted. */
bool symbols_import(struct symbols *symbols, const char *text, size_t size, struct error *error);

#endif
