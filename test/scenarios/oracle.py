"""Random threaded programs, their C source, and a search of all their interleavings.

A program is a list of threads, the first being main; a thread is a list of (operation, object).
Every write stores a new value in a variable that exists, so only `value` races can arise.
"""
import itertools
import random

VARIABLES = ("ORACLE_A", "ORACLE_B", "ORACLE_C")
LOCKS = 3  # two mutexes, then a read-write lock

STATEMENTS = {
    "get": 'sink = getenv("{0}");',
    "set": 'setenv("{0}", "{value}", 1);',
    "lock": "pthread_mutex_lock(&mutex_{0});",
    "unlock": "pthread_mutex_unlock(&mutex_{0});",
    "rdlock": "pthread_rwlock_rdlock(&rwlock_{0});",
    "wrlock": "pthread_rwlock_wrlock(&rwlock_{0});",
    "rwunlock": "pthread_rwlock_unlock(&rwlock_{0});",
    "post": "sem_post(&semaphores[{0}]);",
    "wait": "sem_wait(&semaphores[{0}]);",
    "create": "pthread_create(&threads[{0}], NULL, p{seed}_t{0}, NULL);",
    "join": "pthread_join(threads[{0}], NULL);",
}
PRELUDE = """#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
static pthread_mutex_t mutex_0 = PTHREAD_MUTEX_INITIALIZER, mutex_1 = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock_2 = PTHREAD_RWLOCK_INITIALIZER;
static sem_t semaphores[2];
static pthread_t threads[4];
static _Thread_local char *volatile sink;
"""


def random_section(rng):
    """An access, mostly under its variable's own lock, so that many variables are guarded."""
    index = rng.randrange(len(VARIABLES))
    operation = rng.choice(("get", "set"))
    steps = [(operation, VARIABLES[index])] if rng.random() < 0.9 else []
    locks = {lock for lock in range(LOCKS) if rng.random() < (0.75 if lock == index else 0.15)}
    for lock in sorted(locks, reverse=True):
        if lock < 2:
            steps = [("lock", lock), *steps, ("unlock", lock)]
        else:
            shared = rng.random() < (0.8 if operation == "get" else 0.2)
            steps = [("rdlock" if shared else "wrlock", lock), *steps, ("rwunlock", lock)]
    return steps


def insert(rng, steps, step, after=-1):
    position = rng.randint(after + 1, len(steps))
    steps.insert(position, step)
    return position


def random_program(rng):
    threads = [[step for _ in range(rng.randint(1, 3)) for step in random_section(rng)]
               for _ in range(rng.randint(3, 4))]
    for semaphore in range(rng.randint(0, 2)):
        poster, waiter = rng.sample(threads, 2)
        insert(rng, poster, ("post", semaphore))
        insert(rng, waiter, ("wait", semaphore))
    for child in range(1, len(threads)):
        parent = threads[rng.choice((0, rng.randrange(child)))]
        insert(rng, parent, ("join", child), insert(rng, parent, ("create", child)))
    return threads


def held_after(steps):
    held = {}
    for operation, lock in steps:
        if operation in ("lock", "rdlock", "wrlock"):
            held[lock] = operation
        elif operation in ("unlock", "rwunlock"):
            del held[lock]
    return held


def search(threads):
    """{variable: pairs of threads that can stand at conflicting accesses at once}, or None if
    some interleaving deadlocks."""
    held = [[held_after(steps[:end]) for end in range(len(steps) + 1)] for steps in threads]
    place = {step: (thread, index) for thread, steps in enumerate(threads)
             for index, step in enumerate(steps) if step[0] in ("post", "create")}

    def has_happened(step, state):
        thread, index = place[step]
        return state[thread] > index

    def can_step(thread, state):
        if state[thread] == len(threads[thread]):
            return False
        if thread > 0 and not has_happened(("create", thread), state):
            return False
        operation, target = threads[thread][state[thread]]
        holds = {held[other][at].get(target) for other, at in enumerate(state)} - {None}
        if operation in ("lock", "wrlock"):
            return not holds
        if operation == "rdlock":
            return "wrlock" not in holds
        if operation == "wait":
            return has_happened(("post", target), state)
        return operation != "join" or state[target] == len(threads[target])

    races = {}
    start = (0,) * len(threads)
    seen, pending = {start}, [start]
    while pending:
        state = pending.pop()
        ready = [thread for thread in range(len(threads)) if can_step(thread, state)]
        if not ready and state != tuple(map(len, threads)):
            return None
        for pair in itertools.combinations(ready, 2):
            (one, name), (other, other_name) = (threads[thread][state[thread]] for thread in pair)
            if name in VARIABLES and name == other_name and "set" in (one, other):
                races.setdefault(name, set()).add(pair)
        for thread in ready:
            following = (*state[:thread], state[thread] + 1, *state[thread + 1:])
            if following not in seen:
                seen.add(following)
                pending.append(following)
    return races


def generate(seed):
    """(threads, races) of the first program from SEED that cannot deadlock."""
    rng = random.Random(seed)
    while True:
        threads = random_program(rng)
        races = search(threads) if all(threads) else None
        if races is not None:
            return threads, races


def c_source(programs):
    """One program that runs PROGRAMS[seed] for the seed given as its argument."""
    lines = [PRELUDE]
    for seed, threads in programs.items():
        for thread, steps in reversed(list(enumerate(threads))):
            lines.append(f"static void *p{seed}_t{thread}(void *arg) {{")
            lines += [STATEMENTS[operation].format(target, seed=seed, value=f"{thread}.{index}")
                      for index, (operation, target) in enumerate(steps)]
            lines.append("return arg; }")
    lines.append("int main(int argc, char **argv) {")
    lines += [f'setenv("{name}", "initial", 1);' for name in VARIABLES]
    lines += [f"sem_init(&semaphores[{index}], 0, 0);" for index in range(2)]
    lines += [f"if (atoi(argv[argc - 1]) == {seed}) p{seed}_t0(NULL);" for seed in programs]
    return "\n".join([*lines, "return 0; }\n"])
