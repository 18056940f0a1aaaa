#include "runtime/record/clocks.h"

#include <string.h>

#include "runtime/core/latch.h"
#include "runtime/hosts/detect.h"
#include "runtime/hosts/python.h"
#include "trace/hash.h"

enum {
    BUCKETS = 256,
    WAYS = 8,
    MOST_KEPT_EDGES = 100000
};

struct object {
    enum strength strength;
    uint32_t last_woken; /* a thread */
    bool is_semaphore;
    bool acts_as_lock;
    unsigned barrier_count;
    uint64_t barrier_arrivals;
    struct clock clock;
};

struct bucket {
    _Atomic uintptr_t addresses[WAYS];
    struct latch latch;
    unsigned next_victim;
};

struct object_table {
    struct bucket buckets[BUCKETS];
    struct object objects[BUCKETS][WAYS];
};

_Atomic uint32_t clocks_version;
static struct object_table *_Atomic table;
static _Atomic uint32_t edges;

static struct object_table *need_table(void)
{
    struct object_table *current = atomic_load(&table);
    if (current)
        return current;
    struct object_table *fresh = platform_map(sizeof *fresh);
    if (!fresh) {
        ring_count_loss(&runtime.ring);
        return NULL;
    }
    if (atomic_compare_exchange_strong(&table, &current, fresh))
        return fresh;
    platform_unmap(fresh, sizeof *fresh);
    return current;
}

static int find_way(struct bucket *bucket, uintptr_t address)
{
    for (int way = 0; way < WAYS; way++) {
        if (PEEK(bucket->addresses[way]) == address)
            return way;
    }
    return -1;
}

/* Locks give way first: forgetting one costs at most the doubt that its order would have cast. */
static int choose_victim(struct bucket *bucket, const struct object *ways, enum strength strength)
{
    int way = find_way(bucket, 0);
    for (int tried = 0; way < 0 && tried < WAYS; tried++) {
        unsigned candidate = bucket->next_victim++ % WAYS;
        if (ways[candidate].strength == ORDER_WEAK)
            way = (int)candidate;
    }
    return way < 0 && strength == ORDER_STRONG ? (int)(bucket->next_victim++ % WAYS) : way;
}

/* The object at ADDRESS with *BUCKET latched, or NULL. */
static struct object *open_object(uintptr_t address, bool create, enum strength strength,
                                  struct bucket **bucket)
{
    struct object_table *all = create ? need_table() : atomic_load(&table);
    if (!all || python_owns(address))
        return NULL;
    size_t index = hash_mix(0, address) % BUCKETS;
    *bucket = &all->buckets[index];
    if (!create && find_way(*bucket, address) < 0)
        return NULL;
    if (!latch_take_or_lose(&(*bucket)->latch))
        return NULL;
    int way = find_way(*bucket, address);
    if (way < 0 && create && (way = choose_victim(*bucket, all->objects[index], strength)) >= 0) {
        memset(&all->objects[index][way], 0, offsetof(struct object, clock.facts));
        all->objects[index][way].strength = strength;
        POKE((*bucket)->addresses[way], address);
    }
    if (way >= 0)
        return &all->objects[index][way];
    latch_drop(&(*bucket)->latch);
    return NULL;
}

/* THREAD's entry, added if there is room. */
static struct fact *find_fact(struct clock *clock, uint32_t thread)
{
    for (uint32_t i = 0; i < clock->count; i++) {
        if (clock->facts[i].thread == thread)
            return &clock->facts[i];
    }
    if (clock->count == CLOCK_FACTS)
        return NULL;
    clock->facts[clock->count] = (struct fact){.thread = thread};
    return &clock->facts[clock->count++];
}

static void record_edge(uint32_t to, uint32_t from, uint32_t from_seq, unsigned flags)
{
    bool is_flood = PEEK(edges) >= MOST_KEPT_EDGES;
    if (!is_flood)
        atomic_fetch_add(&edges, 1);
    struct draft draft;
    struct record_edge *edge =
        draft_begin(&draft, RECORD_EDGE, to, runtime_class(is_flood ? RING_CYCLING : RING_KEPT),
                    sizeof *edge, 0);
    if (!edge)
        return;
    edge->head.flags = (uint16_t)flags;
    edge->from_thread = from;
    edge->from_seq = from_seq;
    draft_commit(&draft);
}

/* Everything in CLOCK is in the trace as known to THREAD, so that one fact can stand for it all. */
static void summarise(struct clock *clock, uint32_t thread)
{
    uint32_t now = atomic_load(&runtime.seq);
    clock->facts[0] = (struct fact){thread, now, now};
    clock->count = 1;
}

static void summarise_object(struct clock *clock)
{
    uint32_t node = atomic_fetch_add(&runtime.threads, 1) + 1;
    for (uint32_t i = 0; i < clock->count; i++) {
        const struct fact *fact = &clock->facts[i];
        if (fact->strong)
            record_edge(node, fact->thread, fact->strong, 0);
        if (fact->weak > fact->strong)
            record_edge(node, fact->thread, fact->weak, EDGE_WEAK);
    }
    summarise(clock, node);
}

void clocks_advance(struct thread *self, uint32_t seq)
{
    /* What comes before the first thread is known to all of them. */
    if (!PEEK(runtime.threaded) || runtime.only_children)
        return;
    struct fact *own = find_fact(&self->clock, self->id);
    if (own)
        own->strong = own->weak = seq;
    else
        summarise(&self->clock, self->id);
    self->clock_version++;
}

void clocks_create(struct thread *self, struct thread *child)
{
    child->parent_seq = atomic_load(&runtime.seq);
    child->clock.count = self->clock.count;
    memcpy(child->clock.facts, self->clock.facts, self->clock.count * sizeof(struct fact));
    self->epoch++;
}

static bool publish(const struct clock *from, struct object *object, enum strength strength)
{
    bool changed = false;
    for (uint32_t i = 0; i < from->count; i++) {
        const struct fact *fact = &from->facts[i];
        struct fact *known = find_fact(&object->clock, fact->thread);
        if (!known && strength == ORDER_STRONG) {
            summarise_object(&object->clock);
            known = find_fact(&object->clock, fact->thread);
        }
        if (known && (fact->strong > known->strong || fact->weak > known->weak)) {
            known->strong = fact->strong > known->strong ? fact->strong : known->strong;
            known->weak = fact->weak > known->weak ? fact->weak : known->weak;
            changed = true;
        }
    }
    return changed;
}

static void learn(struct thread *self, const struct fact *fact, enum strength strength)
{
    struct fact *known = find_fact(&self->clock, fact->thread);
    if (!known && strength == ORDER_STRONG) {
        summarise(&self->clock, self->id);
        known = find_fact(&self->clock, fact->thread);
    }
    if (!known)
        return;
    if (strength == ORDER_STRONG && fact->strong > known->strong) {
        record_edge(self->id, fact->thread, fact->strong, 0);
        known->strong = fact->strong;
        known->weak = fact->strong > known->weak ? fact->strong : known->weak;
        self->epoch++;
        self->clock_version++;
    }
    if (fact->weak > known->weak) {
        record_edge(self->id, fact->thread, fact->weak, EDGE_WEAK);
        known->weak = fact->weak;
        self->weak_epoch++;
        self->clock_version++;
    }
}

static struct quiet_lock *claim_quiet_entry(struct thread *self, uintptr_t lock)
{
    struct quiet_lock *quiet = clocks_quiet_entry(self, lock);
    if (quiet->address != lock)
        *quiet = (struct quiet_lock){.address = lock};
    return quiet;
}

void clocks_release(uintptr_t address, enum strength strength)
{
    struct thread *self = thread_enter();
    if (self && self->clock.count) {
        struct bucket *bucket;
        struct object *object = open_object(address, true, strength, &bucket);
        if (object) {
            /* To wait for something and then pass it on is how a lock is used. */
            bool passes_on = object->last_woken == self->id;
            object->acts_as_lock |= passes_on && object->is_semaphore;
            if (passes_on && !object->is_semaphore)
                detect_more(self->id, HOST_SIGNALS_IN_TURN);
            if (publish(&self->clock, object, strength))
                atomic_fetch_add(&clocks_version, 1);
            latch_drop(&bucket->latch);
            *(strength == ORDER_STRONG ? &self->epoch : &self->weak_epoch) += 1;
        }
        claim_quiet_entry(self, address)->released_at = clocks_stamp(self);
    }
    thread_leave(self);
}

void clocks_acquire(uintptr_t address, enum strength strength)
{
    struct thread *self = thread_enter();
    if (!self)
        return;
    uint32_t version = atomic_load(&clocks_version);
    struct bucket *bucket;
    struct object *object = open_object(address, false, strength, &bucket);
    if (object) {
        for (uint32_t i = 0; i < object->clock.count; i++) {
            if (object->clock.facts[i].thread != self->id)
                learn(self, &object->clock.facts[i], object->acts_as_lock ? ORDER_WEAK : strength);
        }
        latch_drop(&bucket->latch);
    }
    claim_quiet_entry(self, address)->acquired_at = version + self->clock_version;
    thread_leave(self);
}

void clocks_woken(uintptr_t address, bool is_semaphore)
{
    clocks_acquire(address, ORDER_STRONG);
    struct thread *self = PEEK(runtime.threaded) ? thread_enter() : NULL;
    struct bucket *bucket;
    struct object *object = self ? open_object(address, true, ORDER_STRONG, &bucket) : NULL;
    if (object) {
        object->last_woken = self->id;
        object->is_semaphore = is_semaphore;
        latch_drop(&bucket->latch);
    }
    thread_leave(self);
}

void clocks_forget(uintptr_t address)
{
    if (!PEEK(table))
        return;
    struct thread *self = thread_enter();
    struct bucket *bucket;
    if (self && open_object(address, false, ORDER_WEAK, &bucket)) {
        POKE(bucket->addresses[find_way(bucket, address)], 0);
        atomic_fetch_add(&clocks_version, 1);
        latch_drop(&bucket->latch);
    }
    thread_leave(self);
}

void clocks_semaphore_init(uintptr_t semaphore, unsigned value)
{
    clocks_forget(semaphore);
    struct thread *self = value ? thread_enter() : NULL;
    struct bucket *bucket;
    struct object *object = self ? open_object(semaphore, true, ORDER_STRONG, &bucket) : NULL;
    if (object) {
        object->acts_as_lock = true;
        latch_drop(&bucket->latch);
    }
    thread_leave(self);
}

void clocks_barrier_init(uintptr_t barrier, unsigned count)
{
    clocks_forget(barrier + 1);
    clocks_forget(barrier + 2);
    struct thread *self = thread_enter();
    struct bucket *bucket;
    struct object *object = self ? open_object(barrier, true, ORDER_STRONG, &bucket) : NULL;
    if (object) {
        object->strength = ORDER_STRONG;
        object->barrier_count = count;
        object->barrier_arrivals = 0;
        latch_drop(&bucket->latch);
    }
    thread_leave(self);
}

uintptr_t clocks_barrier_arrive(uintptr_t barrier)
{
    uintptr_t round = barrier + 1;
    struct thread *self = thread_enter();
    struct bucket *bucket;
    struct object *object = self ? open_object(barrier, false, ORDER_STRONG, &bucket) : NULL;
    if (object) {
        if (object->barrier_count)
            round += object->barrier_arrivals++ / object->barrier_count % 2;
        latch_drop(&bucket->latch);
    }
    thread_leave(self);
    clocks_release(round, ORDER_STRONG);
    return round;
}

void clocks_after_fork(void)
{
    struct object_table *inherited = atomic_exchange(&table, NULL);
    if (inherited)
        platform_unmap(inherited, sizeof *inherited);
    POKE(edges, 0);
}
