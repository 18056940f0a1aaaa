#include "report/findings/hazard.h"

#include "analysis/hosts/wrapper.h"
#include "base/own_libc.h"

enum libc_family {
    GLIBC_OLD,
    GLIBC_NEW,
    MUSL,
    MACOS,
    FAMILIES
};

static const char *const family_names[FAMILIES] = {"glibc up to 2.40", "glibc from 2.41", "musl",
                                                   "macOS"};

/* By enum access_effect: none, add, overwrite, remove, clear. */
static const enum hazard lookup_hazards[FAMILIES][EFFECT_CLEAR + 1] = {
    [GLIBC_OLD] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_NONE, HAZARD_MISSED_ENTRY, HAZARD_CRASH},
    [GLIBC_NEW] = {HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_WRONG_VALUE},
    [MUSL] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH},
    [MACOS] = {HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_NONE, HAZARD_NONE},
};
static const enum hazard walk_hazards[FAMILIES][EFFECT_CLEAR + 1] = {
    [GLIBC_OLD] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_WRONG_VALUE, HAZARD_MISSED_ENTRY,
                   HAZARD_CRASH},
    [GLIBC_NEW] = {HAZARD_NONE, HAZARD_WRONG_VALUE, HAZARD_WRONG_VALUE, HAZARD_MISSED_ENTRY,
                   HAZARD_MISSED_ENTRY},
    [MUSL] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH},
    [MACOS] = {HAZARD_NONE, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH, HAZARD_CRASH},
};

/* Red Hat's 2.39 has the safe getenv of 2.41, which the library can tell only once a variable
 * has been added. Otherwise the recorded libc is tried, if it is at hand. */
static bool is_seen_to_keep_arrays(const struct image *image)
{
    if (image->libc_keeps_arrays)
        return true;
    VEC_EACH (module, image->modules) {
        if (module->record->head.flags & MODULE_LIBC)
            return own_libc_has_id(module->record->build_id, module->record->build_id_size) &&
                   own_libc_keeps_arrays();
    }
    return false;
}

static enum libc_family family_of(const struct image *image)
{
    const struct record_image *record = image->record;
    if (record->libc == LIBC_MUSL || record->libc == LIBC_APPLE)
        return record->libc == LIBC_MUSL ? MUSL : MACOS;
    bool is_new = record->libc_major * 100 + record->libc_minor >= 241;
    return is_new || is_seen_to_keep_arrays(image) ? GLIBC_NEW : GLIBC_OLD;
}

static enum hazard hazard_of(enum libc_family family, const struct access *write,
                             const struct access *other)
{
    enum access_effect effect = write->record->effect;
    enum hazard of_walk = walk_hazards[family][effect];
    /* The kernel counts a child's entries before it copies them, and faults on one that is gone. */
    if (other->kind == ACCESS_KIND_CHILD && other->op != OP_FORK && of_walk == HAZARD_MISSED_ENTRY)
        return HAZARD_FAILED_START;
    if (other->kind == ACCESS_KIND_CHILD || other->op == OP_WALK)
        return of_walk;
    if (other->kind == ACCESS_KIND_READ && other->flags & ACCESS_OWN_ENVIRONMENT)
        return HAZARD_WRONG_VALUE;
    bool is_locked = family == MACOS || wrapper_locks_access(other);
    if (write->op != OP_CLEARENV && strcmp(write->name, other->name) != 0)
        return is_locked ? HAZARD_NONE : lookup_hazards[family][effect];
    /* No lock covers the text that getenv has returned. */
    if (is_locked)
        return effect != EFFECT_ADD && (family == MUSL || family == MACOS) ? HAZARD_CRASH
                                                                           : HAZARD_WRONG_VALUE;
    bool crashes = lookup_hazards[family][effect] == HAZARD_CRASH;
    return crashes ? HAZARD_CRASH : HAZARD_WRONG_VALUE;
}

/* Over all that the writing party does, since it usually both adds and removes. */
static enum hazard worst_hazard(const struct races *races, const struct pair *pair,
                                enum libc_family family)
{
    enum {
        MOST_LOOKED_AT = 4096
    };
    const struct access *write = pair_write(pair)->access, *other = pair_other(pair)->access;
    const struct image *image = write->thread->image;
    enum hazard worst = hazard_of(family, write, other);
    const struct pairing pairing = races_pairing(races, true);
    size_t looked = 0;
    VEC_EACH (access, image->accesses) {
        if (worst == HAZARD_CRASH || looked == MOST_LOOKED_AT)
            break;
        if (!op_writes_variable((*access)->op) || (*access)->thread != write->thread ||
            (*access)->seq < image->threaded)
            continue;
        looked++;
        struct touch touch = touch_of_access(*access);
        enum hazard hazard = hazard_of(family, *access, other);
        if (hazard > worst &&
            pairs_judge(&pairing, &touch, pair_other(pair), pair->by_thread).state >= PAIR_DOUBTFUL)
            worst = hazard;
    }
    return worst;
}

void hazard_assess(struct finding *finding, const struct races *races, const struct pair *pair)
{
    const struct image *image = races->image;
    enum libc_family own = family_of(image);
    finding->is_protected = image->record->head.flags & IMAGE_PROTECTED;
    finding->hazard = finding->kind == RACE_DANGLING ? HAZARD_CRASH
                      : finding->kind == RACE_FORK   ? HAZARD_HANG
                                                     : HAZARD_WRONG_VALUE;
    /* The folder and the umask are the kernel's, and free nothing. */
    if (finding->kind == RACE_VALUE && !is_kernel_resource(finding->variable))
        finding->may_crash =
            !(finding->write_in_std && finding->other_in_std) &&
            hazard_of(own, pair_write(pair)->access, pair_other(pair)->access) == HAZARD_CRASH;
    if (finding->kind != RACE_MEMORY)
        return;
    finding->hazard = worst_hazard(races, pair, own);
    struct libc_hazard *others = arena_allocate(&image->model->arena, FAMILIES, sizeof *others);
    for (int family = 0; family < FAMILIES; family++) {
        if (family != (int)own)
            others[finding->other_libc_count++] =
                (struct libc_hazard){family_names[family], worst_hazard(races, pair, family)};
    }
    finding->other_libcs = others;
}

static enum hazard risk_of(const struct finding *race)
{
    return race->may_crash ? HAZARD_CRASH : race->hazard;
}

const struct finding *hazard_riskiest(const struct finding *const *races, size_t count)
{
    const struct finding *riskiest = races[0];
    for (size_t i = 1; i < count; i++) {
        int order = COMPARE(risk_of(races[i]), risk_of(riskiest));
        if (order > 0 || (!order && riskiest->kind == RACE_LEAK && races[i]->kind != RACE_LEAK))
            riskiest = races[i];
    }
    return riskiest;
}
