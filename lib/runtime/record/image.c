#include "runtime/record/image.h"

#include <string.h>

#include "runtime/core/environment.h"
#include "runtime/core/long_run.h"
#include "runtime/hosts/rust_lock_words.h"
#include "runtime/record/command_line.h"
#include "runtime/record/modules.h"
#include "runtime/record/rescue.h"
#include "trace/open_calls.h"

/* The rest are spare, for the records that are made until the image next catches up. */
#ifndef MOST_SEQS
#define MOST_SEQS (INT32_MAX - (1 << 26))
#endif

enum {
    COMMAND_BYTES = 1024
};

static char scratch[COMMAND_BYTES + RECORD_MAX_PATH];

/* Of the image's latest record. */
static WRITTEN_AT_START struct {
    unsigned flags;
    uint32_t parent_image;
    uint32_t parent_seq;
    uint32_t era;
} opening;

/* Only this cargo's folder is recorded, as it decides which configuration applies. The folder of a
 * cargo that a test starts stays private. */
static bool is_outermost_cargo(void)
{
    return strcmp(text_base_name(runtime.executable), "cargo") == 0 &&
           !environment_get("CARGO_MANIFEST_DIR");
}

static void record_image(bool is_first)
{
    const char *command = "", *folder = "";
    unsigned flags = opening.flags | (is_first && runtime.image == 1 ? IMAGE_ROOT : 0);
    if (flags & IMAGE_ROOT) {
        struct text line = text_over(scratch, COMMAND_BYTES);
        command_line_describe(&line, platform_arguments(), *platform_environ());
        command = scratch;
    }
    if ((flags & IMAGE_ROOT || (is_first && !(flags & IMAGE_FORKED) && is_outermost_cargo())) &&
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
    image->parent_image = opening.parent_image;
    image->parent_seq = opening.parent_seq;
    draft_add_text(&draft, runtime.executable, path_size);
    draft_add_text(&draft, command, command_size);
    draft_add_text(&draft, folder, folder_size);
    draft_commit(&draft);
}

static void record_long_run(void)
{
    struct draft draft;
    if (draft_begin(&draft, RECORD_LONG_RUN, 1, RING_KEPT, sizeof(struct record_head), 0))
        draft_commit(&draft);
}

static void open_image(unsigned flags, uint32_t parent_image, uint32_t parent_seq)
{
    bool is_late = long_run_has_begun();
    opening.flags = runtime.image_flags | flags;
    opening.parent_image = parent_image;
    opening.parent_seq = parent_seq;
    opening.era = is_late ? long_run_era() : 0;
    POKE(runtime.era, opening.era);
    POKE(runtime.is_transient, is_late);
    record_image(true);
    if (is_late)
        record_long_run();
    /* Where every process is short-lived, none sees an era end. */
    if (is_late && opening.era > PEEK(runtime.ring.run->rescued_era))
        rescue_crashes(opening.era);
}

void image_begin(void)
{
    open_image(0, 0, 0);
}

void image_after_fork(uint32_t fork_seq, bool in_write)
{
    uint32_t parent = runtime.image;
    runtime.image = ring_next_image(&runtime.ring);
    runtime.pid = platform_pid();
    runtime.directed = runtime.directed && !PEEK(runtime.threaded);
    runtime.host_flags = 0;
    runtime.is_forked = true;
    POKE(runtime.threaded, false);
    POKE(runtime.runs_tests, false);
    POKE(runtime.follows_files, false);
    POKE(runtime.tries_orders, false);
    POKE(runtime.seq, 0);
    POKE(runtime.threads, 1);
    open_image(IMAGE_FORKED | (in_write ? IMAGE_FORKED_IN_WRITE : 0), parent, fork_seq);
}

void image_record_host(uint32_t thread)
{
    struct draft draft;
    if (draft_begin(&draft, RECORD_HOST, thread, RING_KEPT, sizeof(struct record_host), 0)) {
        draft.head->flags = (uint16_t)runtime.host_flags;
        draft_commit(&draft);
    }
}

/* Record again all that the image's later records depend on, for good if SHARE has room. */
static void reopen(enum long_run_share share, bool has_host)
{
    POKE(runtime.is_transient, !long_run_affords(share));
    opening.era = long_run_era();
    record_image(false);
    record_long_run();
    if (has_host)
        image_record_host(1);
    modules_forget();
    lock_words_record_anew();
}

void image_keep(void)
{
    open_calls_mark_runs(&runtime.ring);
    if (PEEK(runtime.is_transient) && !(runtime.image_flags & IMAGE_BUILD_TOOL))
        reopen(SHARE_OF_NEW_IMAGES, false);
}

/* The id changes first, so that no small seq is used twice. */
static void continue_as_new_image(void)
{
    opening.flags = runtime.image_flags | IMAGE_CONTINUED;
    opening.parent_image = runtime.image;
    opening.parent_seq = 0;
    __atomic_store_n(&runtime.image, ring_next_image(&runtime.ring), __ATOMIC_SEQ_CST);
    atomic_store(&runtime.seq, 0);
}

bool image_catch_up(void)
{
    static _Atomic uint32_t renewing_pid;
    uint32_t now = long_run_era();
    if (LIKELY(PEEK(runtime.era) == now) ||
        atomic_exchange(&renewing_pid, runtime.pid) == runtime.pid)
        return false;
    if (!atomic_exchange(&runtime.era, now))
        record_long_run();
    /* So that the newest records show every reader that is at work. */
    runtime_renew_reads();
    bool is_spent = PEEK(runtime.seq) > MOST_SEQS;
    /* An image that has lasted through one whole era is not short-lived. */
    bool reopens = is_spent || (PEEK(runtime.is_transient) && now - opening.era > 1);
    if (is_spent)
        continue_as_new_image();
    if (reopens)
        reopen(SHARE_OF_EXAMPLES, PEEK(runtime.threaded));
    rescue_crashes(now);
    atomic_store(&renewing_pid, 0);
    return reopens;
}
