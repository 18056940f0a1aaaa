/* list_stacks TRACE: the name and return addresses of each access in the trace's first run. */
#include <inttypes.h>
#include <stdio.h>

#include "trace/file/load.h"
#include "trace/tails.h"

int main(int argc, char **argv)
{
    struct error error = {"usage: list_stacks TRACE"};
    struct trace *trace = argc == 2 ? trace_open(argv[1], &error) : NULL;
    const struct run_records *records = trace ? trace_read_run(trace, 1, &error) : NULL;
    if (!records) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    struct map accesses = {0};
    for (size_t i = 0; i < records->count; i++) {
        if (records->items[i]->type != RECORD_ACCESS)
            continue;
        const struct record_access *access = (const void *)records->items[i], *stack = access;
        uint32_t own[] = {access->head.image, access->head.seq};
        uint32_t earlier[] = {access->head.image, access->stack_of};
        *map_place(&accesses, own, sizeof own) = (void *)access;
        if (!access->frame_count)
            stack = map_get(&accesses, earlier, sizeof earlier);
        printf("%s", access_name(access));
        for (unsigned frame = 0; stack && frame < stack->frame_count; frame++)
            printf(" %" PRIx64, access_frames(stack)[frame]);
        printf("\n");
    }
    map_free(&accesses);
    trace_close(trace);
    return 0;
}
