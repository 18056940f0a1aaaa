/* Usage: direct_edits HOW WHEN. Edits environ without libc, before, during or after a thread. */
#include "../hosts/host.h"

static char entry[] = "EDITED=1", other_entry[] = "EDITED=2";
static char *entries[3], *other_entries[3];

static void *read_one(void *unused)
{
    (void)unused;
    return getenv("UNRELATED");
}

static void edit(const char *how)
{
    if (strcmp(how, "move") == 0) {
        other_entries[0] = entries[0];
        environ = other_entries;
    } else if (strcmp(how, "add") == 0) {
        entries[1] = other_entry;
    } else if (strcmp(how, "remove") == 0) {
        entries[0] = NULL;
    } else if (strcmp(how, "rewrite") == 0) {
        entry[sizeof entry - 2] = '2';
    } else if (strcmp(how, "replace") == 0) {
        entries[0] = other_entry;
    } else {
        MUST(strcmp(how, "replace-and-restore") == 0);
        entries[0] = other_entry;
        MUST(getenv("EDITED"));
        entries[0] = entry;
    }
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    entries[0] = entry;
    environ = entries;
    finish(start(read_one, NULL));

    if (strcmp(argv[2], "before") == 0)
        edit(argv[1]);
    pthread_t reader = start(read_one, NULL);
    if (strcmp(argv[2], "during") == 0)
        edit(argv[1]);
    finish(reader);
    if (strcmp(argv[2], "after") == 0)
        edit(argv[1]);
    return 0;
}
