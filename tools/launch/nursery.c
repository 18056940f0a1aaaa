#include "launch/nursery.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "launch/sandbox/request.h"

enum {
    PARCEL_BYTES = 16 << 20 /* more than any system allows for arguments and environment */
};

/* The two processes have it at the same address, so the pointers within it hold in both. */
struct parcel {
    struct process_request request;
    struct sandbox_request sandbox;
    struct usual_files usual;
    _Alignas(void *) char room[PARCEL_BYTES];
};

struct nursery {
    pid_t pid;
    int socket;
    struct parcel *parcel;
    size_t used; /* of its room; more than there is if something did not fit */
};

/* To reap a keeper, or else to fork one for the parcel that follows. */
struct order {
    pid_t reaps;
    size_t bytes;
};

/* ---- In the nursery ---- */

static _Noreturn void become_keeper(struct parcel *parcel, const sigset_t *mask, const int *fds,
                                    size_t fd_count)
{
    struct usual_files usual = {.from = parcel->usual.from, .until = parcel->usual.until};
    VEC_EACH (hash, parcel->usual.hashes)
        usual_files_add(&usual, *hash);
    parcel->sandbox.usual = &usual;
    keeper_run(&parcel->request, mask,
               (struct keeper_fds){fds[0], fds[1], fd_count > 2 ? fds[2] : -1});
}

static _Noreturn void serve(int socket, struct parcel *parcel, const sigset_t *mask)
{
    struct order order;
    int fds[MOST_DESCRIPTORS];
    size_t fd_count;
    while (descriptors_receive(socket, &order, sizeof order, fds, &fd_count)) {
        if (order.reaps) {
            descriptors_send(socket, &(double){keeper_reap(order.reaps)}, sizeof(double), NULL, 0);
            continue;
        }
        if (!descriptors_receive(socket, parcel, order.bytes, NULL, NULL))
            break;
        pid_t keeper = fd_count > 1 ? fork() : -1;
        if (keeper == 0) {
            close(socket);
            become_keeper(parcel, mask, fds, fd_count);
        }
        while (fd_count)
            close(fds[--fd_count]);
        descriptors_send(socket, &keeper, sizeof keeper, NULL, 0);
    }
    _exit(0);
}

/* ---- In the tool ---- */

struct nursery *nursery_open(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return NULL;
    descriptors_keep_private(ends, COUNT_OF(ends));
    struct nursery *nursery = must_allocate(1, sizeof *nursery);
    *nursery =
        (struct nursery){.socket = ends[0], .parcel = must_allocate(1, sizeof(struct parcel))};
    sigset_t mask;
    nursery->pid = keeper_fork(&mask);
    if (nursery->pid == 0) {
        close(ends[0]);
        serve(ends[1], nursery->parcel, &mask);
    }
    close(ends[1]);
    if (nursery->pid > 0)
        return nursery;
    nursery_close(nursery);
    return NULL;
}

void nursery_close(struct nursery *nursery)
{
    if (!nursery)
        return;
    shutdown(nursery->socket, SHUT_RDWR);
    close(nursery->socket);
    if (nursery->pid > 0)
        keeper_reap(nursery->pid);
    free(nursery->parcel);
    free(nursery);
}

static void *pack(struct nursery *nursery, const void *bytes, size_t size)
{
    size_t at = nursery->used;
    nursery->used += (size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    return size && nursery->used <= PARCEL_BYTES ? memcpy(nursery->parcel->room + at, bytes, size)
                                                 : NULL;
}

static char *pack_text(struct nursery *nursery, const char *text)
{
    return text ? pack(nursery, text, strlen(text) + 1) : NULL;
}

static char **pack_list(struct nursery *nursery, char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    char **copy = list ? pack(nursery, list, (count + 1) * sizeof *list) : NULL;
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = pack_text(nursery, list[i]);
    return copy;
}

static void pack_request(struct nursery *nursery, const struct process_request *given)
{
    struct process_request *request = &nursery->parcel->request;
    struct sandbox_request *sandbox = &nursery->parcel->sandbox;
    struct usual_files *usual = &nursery->parcel->usual;
    nursery->used = 0;
    *request = *given;
    *sandbox = *given->sandbox;
    *usual = *sandbox->usual;
    request->sandbox = sandbox;
    request->arguments = pack_list(nursery, request->arguments);
    request->environment = pack_list(nursery, request->environment);
    const char **texts[] = {&request->program, &request->folder, &sandbox->scratch,
                            &sandbox->report};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = pack_text(nursery, *texts[i]);
    for (size_t i = 0; i < SANDBOX_PASSAGES; i++)
        sandbox->passages[i] = pack_text(nursery, sandbox->passages[i]);
    usual->hashes.items =
        pack(nursery, usual->hashes.items, usual->hashes.count * sizeof(uint64_t));
}

pid_t nursery_fork(struct nursery *nursery, const struct process_request *request,
                   struct keeper_fds fds)
{
    pack_request(nursery, request);
    struct order order = {.bytes = offsetof(struct parcel, room) + nursery->used};
    pid_t keeper;
    bool is_answered = nursery->used <= PARCEL_BYTES &&
                       descriptors_send(nursery->socket, &order, sizeof order,
                                        (int[]){fds.channel, fds.output, fds.terminal},
                                        fds.terminal < 0 ? 2 : 3) &&
                       descriptors_send(nursery->socket, nursery->parcel, order.bytes, NULL, 0) &&
                       descriptors_receive(nursery->socket, &keeper, sizeof keeper, NULL, NULL);
    return is_answered ? keeper : -1;
}

double nursery_reap(struct nursery *nursery, pid_t keeper)
{
    double seconds = 0;
    if (descriptors_send(nursery->socket, &(struct order){.reaps = keeper}, sizeof(struct order),
                         NULL, 0))
        descriptors_receive(nursery->socket, &seconds, sizeof seconds, NULL, NULL);
    return seconds;
}
