/* Errors and containers for the tools' side. Running out of memory ends the tool with status 2. */
#ifndef ENVRACE_BASE_BASE_H
#define ENVRACE_BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct error {
    char message[1024];
};

/* Always returns false, for `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

void *must_allocate(size_t count, size_t size); /* zeroed */
void *must_resize(void *memory, size_t count, size_t size);
char *must_copy(const char *text);
char *must_format(const char *format, ...) PRINTF_LIKE(1);

/* A growing array. Zero-initialise it; pushing may move the items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }
#define VEC_PUSH(vec, ...)                                                                         \
    ((vec).items = vec_make_room((vec).items, (vec).count, &(vec).capacity, sizeof *(vec).items),  \
     (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)
/* NOLINTBEGIN(bugprone-macro-parentheses): ITEM is being declared */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count;   \
         item++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define VEC_LAST(vec) ((vec).items[(vec).count - 1])
#define VEC_SORT(vec, compare) vec_sort((vec).items, (vec).count, sizeof *(vec).items, compare)
#define VEC_FREE(vec)                                                                              \
    (free((vec).items), (vec).items = NULL, (void)((vec).count = (vec).capacity = 0))
void *vec_make_room(void *items, size_t count, size_t *capacity, size_t size);
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* For comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Memory that is freed all at once. Zero-initialise it. */
struct arena {
    struct arena_block *blocks;
};

void *arena_allocate(struct arena *arena, size_t count, size_t size); /* zeroed */
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_text(struct arena *arena, const char *text); /* NULL stays NULL */
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);

/* Byte strings, which it copies, to pointers. Zero-initialise it. */
struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity; /* a power of two */
    struct arena entries;
};

/* Where KEY's value is kept, NULL at first. The place stays valid until map_free(). */
void **map_place(struct map *map, const void *key, size_t size);
void *map_get(const struct map *map, const void *key, size_t size);
void map_free(struct map *map);

bool starts_with(const char *text, const char *prefix);
const char *path_base(const char *path);

/* The file that execvp() would run for NAME, given the value of PATH; or NULL. Free it. */
char *path_search(const char *name, const char *search_path);

#endif
