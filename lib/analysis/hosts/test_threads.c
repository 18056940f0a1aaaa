#include "analysis/hosts/test_threads.h"

#include "analysis/hosts/cargo_config.h"

bool test_threads_is_one(const struct image *image)
{
    const struct record_head *record = image_test_binary(image);
    /* nextest has threads of its own, and gives each test a process. */
    return record && record->flags & TEST_BINARY_ONE_THREAD && !(image->host & HOST_NEXTEST);
}

/* Where the cargo that ran IMAGE started, or NULL if none did. */
static const char *cargos_folder(const struct image *image)
{
    if (!*test_binary_package((const void *)image_test_binary(image)))
        return NULL;
    const struct image *first = image->model->images.items[0];
    while (!*image_folder(image->record) && image->started_by &&
           image->started_by->thread->image->id < image->id)
        image = image->started_by->thread->image;
    const char *folder = image_folder(image->record);
    return *folder ? folder : image_folder(first->record);
}

/*
 * What the binary was started with has settled cargo's precedence: an exported value, `force`,
 * --config and --test-threads. The files only tell whether one thread is the project's own wish,
 * which it may be even if the user has exported the same.
 */
const char *test_threads_promise(const struct image *image)
{
    const char *folder = test_threads_is_one(image) ? cargos_folder(image) : NULL;
    if (!folder || !*folder)
        return NULL;
    struct arena arena = {0};
    cargo_config_list files =
        cargo_config_files(&arena, folder, getenv("HOME"), getenv("CARGO_HOME"));
    const char *promise = NULL, *threads = NULL;
    for (size_t i = 0; !threads && i < files.count; i++) {
        const struct cargo_config *file = &files.items[i];
        threads = cargo_config_variable(&arena, file->path, "RUST_TEST_THREADS");
        if (threads && strcmp(threads, "1") == 0 && !file->is_users)
            promise = arena_text(&image->model->arena, file->path);
    }
    VEC_FREE(files);
    arena_free(&arena);
    return promise;
}
