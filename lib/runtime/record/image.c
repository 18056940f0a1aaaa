#include "runtime/record/image.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/record.h"
#include "runtime/record/command_line.h"

enum {
    COMMAND_BYTES = 1024
};

static char scratch[COMMAND_BYTES + RECORD_MAX_PATH];

/* Its folder decides which configuration applies. That of one which a test starts stays private. */
static bool is_outermost_cargo(void)
{
    return strcmp(text_base_name(runtime.executable), "cargo") == 0 &&
           !environment_get("CARGO_MANIFEST_DIR");
}

static void record_image(unsigned flags, uint32_t parent_image, uint32_t parent_seq)
{
    const char *command = "", *folder = "";
    if (flags & IMAGE_ROOT) {
        struct text line = text_over(scratch, COMMAND_BYTES);
        command_line_describe(&line, platform_arguments(), *platform_environ());
        command = scratch;
    }
    if ((flags & IMAGE_ROOT || (!(flags & IMAGE_FORKED) && is_outermost_cargo())) &&
        platform_folder(scratch + COMMAND_BYTES, RECORD_MAX_PATH))
        folder = scratch + COMMAND_BYTES;
    size_t path_size = strlen(runtime.executable) + 1, command_size = strlen(command) + 1,
           folder_size = strlen(folder) + 1;

    struct draft draft;
    struct record_image *image = draft_begin(&draft, RECORD_IMAGE, 1, RING_KEPT, sizeof *image,
                                             path_size + command_size + folder_size);
    if (!image)
        return;
    struct record_head head = image->head;
    *image = runtime.description;
    image->head = head;
    image->head.flags = (uint16_t)flags;
    image->pid = runtime.pid;
    image->parent_pid = platform_parent_pid();
    image->parent_image = parent_image;
    image->parent_seq = parent_seq;
    draft_add_text(&draft, runtime.executable, path_size);
    draft_add_text(&draft, command, command_size);
    draft_add_text(&draft, folder, folder_size);
    draft_commit(&draft);
}

void image_begin(void)
{
    record_image(runtime.image_flags | (runtime.image == 1 ? IMAGE_ROOT : 0), 0, 0);
}

void image_after_fork(uint32_t fork_seq)
{
    uint32_t parent = runtime.image;
    runtime.image = ring_next_image(&runtime.ring);
    runtime.pid = platform_pid();
    runtime.directed = runtime.directed && !PEEK(runtime.threaded);
    runtime.host_flags = 0;
    runtime.is_forked = true;
    POKE(runtime.threaded, false);
    POKE(runtime.runs_tests, false);
    POKE(runtime.seq, 0);
    POKE(runtime.threads, 1);
    record_image(runtime.image_flags | IMAGE_FORKED, parent, fork_seq);
}
