/* Each task has a thread, only for its stack: not every libc can switch contexts. */
#include "rerun/tasks.h"

#include <pthread.h>
#include <string.h>

#include "base/parallel.h"

struct task {
    struct tasks *tasks;
    pthread_t thread;
    pthread_cond_t turn;

    /* Of the rerun that it waits for. */
    const struct rerun_request *request;
    struct execution *execution;
    struct error *error;
    enum run_result result;
};

typedef VEC(struct task *) task_list;

struct batch {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    size_t begun;
    size_t ended;
    struct task *waiter;
};

struct tasks {
    struct runner *runner;
    pthread_mutex_t mutex; /* held by the current task */
    struct task *current;
    struct task first;
    task_list helpers;
    VEC(struct batch *) batches; /* with work that has not begun */

    task_list ready;
    task_list unstarted; /* these two wait for their reruns */
    task_list under_way;
    task_list yielding;
    task_list idle;
    bool is_ending;
};

static struct task *take(task_list *list, size_t index)
{
    struct task *task = list->items[index];
    memmove(list->items + index, list->items + index + 1,
            (--list->count - index) * sizeof(struct task *));
    return task;
}

static void await_turn(struct task *self)
{
    struct tasks *tasks = self->tasks;
    while (tasks->current != self && !tasks->is_ending)
        pthread_cond_wait(&self->turn, &tasks->mutex);
}

static void work_on(struct tasks *tasks, struct batch *batch)
{
    size_t index = batch->begun++, kept = 0;
    VEC_EACH (each, tasks->batches) {
        if ((*each)->begun < (*each)->count)
            tasks->batches.items[kept++] = *each;
    }
    tasks->batches.count = kept;
    batch->work(batch->context, index);
    if (++batch->ended == batch->count && batch->waiter)
        VEC_PUSH(tasks->ready, batch->waiter);
}

static void stop(struct tasks *tasks);

static void *help(void *argument)
{
    struct task *self = argument;
    struct tasks *tasks = self->tasks;
    pthread_mutex_lock(&tasks->mutex);
    for (await_turn(self); !tasks->is_ending; stop(tasks)) {
        work_on(tasks, VEC_LAST(tasks->batches)); /* an older one may be waiting for it */
        VEC_PUSH(tasks->idle, self);
    }
    pthread_mutex_unlock(&tasks->mutex);
    return NULL;
}

/* NULL if the system has no thread to spare. */
static struct task *find_helper(struct tasks *tasks)
{
    if (tasks->idle.count)
        return take(&tasks->idle, tasks->idle.count - 1);
    struct task *task = must_allocate(1, sizeof *task);
    *task = (struct task){.tasks = tasks, .turn = PTHREAD_COND_INITIALIZER};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    bool has_started = pthread_create(&task->thread, &attributes, help, task) == 0;
    pthread_attr_destroy(&attributes);
    if (!has_started) {
        free(task);
        return NULL;
    }
    VEC_PUSH(tasks->helpers, task);
    return task;
}

/* False if it must wait for room. */
static bool start_rerun(struct tasks *tasks)
{
    struct task *task = tasks->unstarted.items[0];
    task->result = tasks->runner->start(tasks->runner, task->request, task->error);
    if (task->result == RUN_MUST_WAIT)
        return false;
    task_list *next = task->result == RUN_MADE ? &tasks->under_way : &tasks->ready;
    VEC_PUSH(*next, take(&tasks->unstarted, 0));
    return true;
}

static void finish_rerun(struct tasks *tasks)
{
    struct execution execution = {0};
    struct error error;
    enum run_result result = tasks->runner->wait(tasks->runner, &execution, &error);
    size_t index = 0;
    while (index + 1 < tasks->under_way.count &&
           tasks->under_way.items[index]->request != execution.request)
        index++;
    struct task *task = take(&tasks->under_way, index);
    task->result = result;
    *task->execution = execution;
    if (result != RUN_MADE)
        *task->error = error;
    task_list *next = result == RUN_MUST_WAIT ? &tasks->unstarted : &tasks->ready;
    VEC_PUSH(*next, task);
}

static struct task *choose(struct tasks *tasks)
{
    while (!tasks->ready.count) {
        if (tasks->unstarted.count && start_rerun(tasks))
            continue;
        struct task *helper =
            tasks->batches.count && !tasks->unstarted.count ? find_helper(tasks) : NULL;
        if (helper)
            return helper;
        if (tasks->under_way.count)
            finish_rerun(tasks);
        while (tasks->yielding.count)
            VEC_PUSH(tasks->ready, take(&tasks->yielding, 0));
    }
    return take(&tasks->ready, 0);
}

/* The current task has put itself where it will be found again. */
static void stop(struct tasks *tasks)
{
    struct task *self = tasks->current;
    tasks->current = choose(tasks);
    pthread_cond_signal(&tasks->current->turn);
    await_turn(self);
}

struct tasks *tasks_new(struct runner *runner)
{
    struct tasks *tasks = must_allocate(1, sizeof *tasks);
    *tasks = (struct tasks){.runner = runner,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .current = &tasks->first,
                            .first = {.tasks = tasks, .turn = PTHREAD_COND_INITIALIZER}};
    pthread_mutex_lock(&tasks->mutex);
    return tasks;
}

void tasks_free(struct tasks *tasks)
{
    tasks->is_ending = true;
    VEC_EACH (helper, tasks->helpers)
        pthread_cond_signal(&(*helper)->turn);
    pthread_mutex_unlock(&tasks->mutex);
    VEC_EACH (helper, tasks->helpers) {
        pthread_join((*helper)->thread, NULL);
        free(*helper);
    }
    task_list *lists[] = {&tasks->helpers,   &tasks->ready,    &tasks->unstarted,
                          &tasks->under_way, &tasks->yielding, &tasks->idle};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_FREE(*lists[i]);
    VEC_FREE(tasks->batches);
    free(tasks);
}

void tasks_run(struct tasks *tasks, size_t count, void (*work)(void *context, size_t index),
               void *context)
{
    struct batch batch = {.work = work, .context = context, .count = count};
    if (count)
        VEC_PUSH(tasks->batches, &batch);
    while (batch.begun < count)
        work_on(tasks, &batch);
    batch.waiter = tasks->current;
    if (batch.ended < count)
        stop(tasks);
}

enum run_result tasks_rerun(struct tasks *tasks, const struct rerun_request *request,
                            struct execution *execution, struct error *error)
{
    struct task *self = tasks->current;
    self->request = request;
    self->execution = execution;
    self->error = error;
    VEC_PUSH(tasks->unstarted, self);
    stop(tasks);
    return self->result;
}

void tasks_yield(struct tasks *tasks)
{
    VEC_PUSH(tasks->yielding, tasks->current);
    stop(tasks);
}
