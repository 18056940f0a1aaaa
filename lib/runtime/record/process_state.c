#include "runtime/record/process_state.h"

#include "runtime/core/latch.h"
#include "runtime/core/tool_link.h"
#include "runtime/record/fingerprint.h"
#include "trace/hash.h"

enum {
    PERMISSION_BITS = 0777
};

WRITTEN_AT_START struct process_state process_state;

void process_state_refresh(void)
{
    process_state_note_environment();
    process_state_note_folder();
    process_state_note_umask(platform_umask());
}

void process_state_note_environment(void)
{
    char **entries = *platform_environ();
    POKE(process_state.array, entries);
    POKE(process_state.first_entry, entries ? entries[0] : NULL);
}

void process_state_note_folder(void)
{
    static struct latch latch;
    static char path[RECORD_MAX_PATH];
    static uint64_t first_place;

    if (!latch_take_or_lose(&latch))
        return;
    /* The path counts too: one test's temporary folder often gets the inode of the last one's. */
    uint64_t place = platform_folder(path, sizeof path) ? hash_text(path) : 0;
    POKE(process_state.folder, fingerprint_of_number(hash_mix(place, platform_folder_identity())));
    /* The folder that the tests start in is no secret: the trace names it. */
    first_place = first_place ? first_place : place;
    if (runtime.directed && place && place != first_place)
        tool_link_send_value(FOLDER_RESOURCE, path, PEEK(process_state.folder));
    latch_drop(&latch);
}

void process_state_note_umask(unsigned mask)
{
    POKE(process_state.umask, fingerprint_of_number(mask & PERMISSION_BITS));
}
