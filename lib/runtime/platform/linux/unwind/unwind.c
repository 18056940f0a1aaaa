/*
 * Walks a stack by rules cached for each return address. Every test has a new stack, but made of
 * the same few functions, so it is rules and not whole stacks that repeat.
 */
#include <string.h>

#include "runtime/platform/linux/cpu.h"
#include "runtime/platform/linux/libc_entry.h"
#include "runtime/platform/linux/objects/modules.h"
#include "runtime/platform/linux/unwind/frame_rule.h"
#include "runtime/platform/linux/unwind/private_libunwind.h"
#include "runtime/platform/platform.h"

enum backend {
    BACKEND_RULES,
    BACKEND_LIBGCC,
    BACKEND_LIBUNWIND
};

static WRITTEN_AT_START _Atomic(enum backend) chosen_backend;

#ifndef __GLIBC__
_Thread_local const struct caller *libc_entry __attribute__((tls_model("initial-exec")));
#endif

bool unwind_select(const char *name)
{
    if (!name || !*name)
        chosen_backend = BACKEND_RULES;
    else if (strcmp(name, "libgcc") == 0)
        chosen_backend = BACKEND_LIBGCC;
    else if (strcmp(name, "libunwind") == 0 && libunwind_load())
        chosen_backend = BACKEND_LIBUNWIND;
    else
        return false;
    return true;
}

/* ---- The cache of rules ---- */

enum {
    CACHE_SET_BITS = 9,
    CACHE_WAYS = 4
};

#define SCATTER UINT64_C(0x9e3779b97f4a7c15)

/* The seal ties a rule to its address, so halves from two racing writers match no address. That
 * leaves nothing to lock and nothing to order. */
struct cached_rule {
    _Atomic uint64_t seal;
    _Atomic uint64_t rule;
};

static _Alignas(64) struct cached_rule cache[1 << CACHE_SET_BITS][CACHE_WAYS];
static _Atomic uint32_t generation;

union rule_bits {
    struct frame_rule rule;
    uint64_t bits;
};

_Static_assert(sizeof(struct frame_rule) == sizeof(uint64_t), "a rule is stored in one word");

void unwind_forget(void)
{
    atomic_fetch_add(&generation, 1);
}

static uint64_t seal_of(uint64_t key, uint64_t rule)
{
    return key ^ (rule * SCATTER);
}

__attribute__((noinline)) static struct frame_rule learn_rule(uintptr_t pc, uint64_t key,
                                                              struct cached_rule *set)
{
    static _Atomic unsigned next_victim;
    union rule_bits learned = {.rule = frame_rule_compute(pc)};
    struct loaded_module module;
    unsigned way = 0;

    /* Outside every module, a library may yet be loaded at this address. */
    if (learned.rule.kind == RULE_NO_TABLE && !modules_find(pc, &module))
        return learned.rule;
    while (way < CACHE_WAYS && atomic_load_explicit(&set[way].rule, memory_order_relaxed))
        way++;
    if (way == CACHE_WAYS)
        way = atomic_fetch_add_explicit(&next_victim, 1, memory_order_relaxed) % CACHE_WAYS;
    atomic_store_explicit(&set[way].rule, learned.bits, memory_order_relaxed);
    atomic_store_explicit(&set[way].seal, seal_of(key, learned.bits), memory_order_relaxed);
    return learned.rule;
}

static struct frame_rule find_rule(uintptr_t pc, uint64_t salt)
{
    struct cached_rule *set = cache[pc * SCATTER >> (64 - CACHE_SET_BITS)];
    uint64_t key = pc ^ salt;

    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        union rule_bits found = {.bits =
                                     atomic_load_explicit(&set[way].rule, memory_order_relaxed)};
        if (atomic_load_explicit(&set[way].seal, memory_order_relaxed) == seal_of(key, found.bits))
            return found.rule;
    }
    return learn_rule(pc, key, set);
}

/* ---- The walk ---- */

struct walk {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t first_sp;
    uintptr_t high;
    uintptr_t fp;
    uintptr_t fp_slot; /* where a newer fp lies unread, or 0 */
    bool fp_is_callers;
    struct stack_proof *proof;
};

/* Every word that the walk depends on is read here, and so becomes part of the proof. */
static inline bool read_slot(struct walk *walk, uintptr_t slot, uintptr_t *word)
{
    struct stack_proof *proof = walk->proof;

    if (slot < walk->first_sp || slot > walk->high - sizeof *word || slot % sizeof *word)
        return false;
    *word = *(const uintptr_t *)slot;
    if (!proof)
        return true;
    if (proof->count == STACK_MAX_PROOFS || slot - walk->first_sp > INT32_MAX) {
        proof->valid = false;
    } else {
        proof->offsets[proof->count] = (uint32_t)(slot - walk->first_sp);
        proof->words[proof->count++] = *word;
    }
    return true;
}

/* Read only when a rule needs it: most code uses the register for data, which differs between
 * calls from one stack. */
static bool load_fp(struct walk *walk)
{
    if (walk->fp_is_callers && walk->proof)
        walk->proof->uses_fp = true;
    if (walk->fp_slot && !read_slot(walk, walk->fp_slot, &walk->fp))
        return false;
    walk->fp_slot = 0;
    return true;
}

/* 0 if the rule leads nowhere. */
static inline uintptr_t find_cfa(struct walk *walk, struct frame_rule rule)
{
    uintptr_t cfa = 0;

    if (rule.kind == RULE_FROM_SP)
        return walk->sp + rule.cfa_offset;
    if (rule.kind == RULE_FROM_FP && load_fp(walk))
        return walk->fp + rule.cfa_offset;
    if (rule.kind == RULE_REALIGNED && load_fp(walk))
        read_slot(walk, walk->fp - rule.cfa_offset, &cfa);
    return cfa;
}

static bool step(struct walk *walk, struct frame_rule rule)
{
    uintptr_t cfa = find_cfa(walk, rule);
    uintptr_t saved_pc;

    if (cfa <= walk->sp || !read_slot(walk, cfa - rule.return_slot * sizeof cfa, &saved_pc))
        return false;
    if (rule.fp_slot || rule.kind == RULE_REALIGNED) {
        walk->fp_slot = rule.kind == RULE_REALIGNED ? walk->fp : cfa - rule.fp_slot * sizeof cfa;
        walk->fp_is_callers = false;
        if (walk->proof)
            walk->proof->outermost_fp_slot = walk->fp_slot;
    }
    walk->sp = cfa;
    walk->pc = cpu_plain_address(saved_pc);
    return walk->pc != 0;
}

static bool step_out_of_libc(struct walk *walk)
{
    const struct caller *entry = libc_entry;

    if (!entry || (uintptr_t)entry < walk->sp || (uintptr_t)entry >= walk->high ||
        entry->sp <= walk->sp)
        return false;
    walk->pc = entry->pc;
    walk->sp = entry->sp;
    walk->fp = entry->fp;
    walk->fp_slot = 0;
    if (walk->proof)
        walk->proof->valid = false;
    return true;
}

/* Returns the frames found, and whether a full unwinder could find more. */
static unsigned walk_by_rules(struct walk *walk, uint64_t *frames, bool *gave_up)
{
    uint64_t salt = atomic_load(&generation) * UINT64_C(0xd6e8feb86659fd93);
    unsigned count = 0;

    frames[count++] = walk->pc;
    while (count < RECORD_MAX_FRAMES) {
        struct frame_rule rule = find_rule(walk->pc, salt);
        if (!(rule.kind == RULE_NO_TABLE ? step_out_of_libc(walk) : step(walk, rule))) {
            *gave_up = rule.kind == RULE_COMPLEX;
            break;
        }
        if (!loader_is_own_code(walk->pc))
            frames[count++] = walk->pc;
    }
    return count;
}

unsigned unwind_stack(const struct caller *caller, const struct stack_bounds *bounds,
                      uint64_t *frames, struct stack_proof *proof)
{
    enum backend backend = chosen_backend;
    unsigned count = 1;

    frames[0] = caller->pc;
    if (proof) {
        proof->valid = true;
        proof->uses_fp = false;
        proof->count = 0;
        proof->outermost_fp_slot = 0;
    }
    if (backend == BACKEND_RULES && caller->sp >= bounds->low && caller->sp < bounds->high) {
        struct walk walk = {.pc = caller->pc,
                            .sp = caller->sp,
                            .first_sp = caller->sp,
                            .high = bounds->high,
                            .fp = caller->fp,
                            .fp_is_callers = true,
                            .proof = proof};
        bool gave_up = false;

        count = walk_by_rules(&walk, frames, &gave_up);
        if (!gave_up)
            return count;
    }
    if (proof)
        proof->valid = false;

    struct backtrace backtrace = {.first_pc = caller->pc,
                                  .own_code_start = (uintptr_t)loader_own_start,
                                  .own_code_end = (uintptr_t)loader_own_dynamic,
                                  .frames = frames};
    if (backend == BACKEND_LIBUNWIND)
        libunwind_walk(&backtrace);
    else
        backtrace_walk(&backtrace);
    return backtrace.count > count ? backtrace.count : count;
}
