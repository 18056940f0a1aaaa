#include "rerun/blame/precedents.h"

#include "rerun/harness.h"
#include "rerun/set_up_writes.h"

/* ---- What bore on a resource ---- */

struct sources {
    struct map by_value;
    uint64_t current;
    bool has_write;
};

static uint64_t *source_place(struct sources *sources, uint64_t value, uint64_t otherwise)
{
    void **place = map_place(&sources->by_value, &value, sizeof value);
    if (!*place)
        *place = arena_copy(&sources->by_value.entries, &otherwise, 1, sizeof otherwise);
    return *place;
}

static struct contact contact_of(struct sources *sources, const struct history *history,
                                 const struct access *access)
{
    struct contact contact = {.access = access, .source = sources->current};
    contact.writes = access_sets(access);
    contact.tries_to_write = access->kind == ACCESS_KIND_WRITE;
    if (!contact.writes) {
        const uint64_t *found = map_get(&sources->by_value, &access->value, sizeof access->value);
        bool has_value = access->kind == ACCESS_KIND_READ && *access->name;
        contact.source = has_value && found ? *found : contact.source;
        return contact;
    }
    if (!access_is_concurrent(access))
        return contact;
    const struct touch *touch = history ? history_touch(history, access, access->test) : NULL;
    contact.is_set_up = touch && touch_is_set_up(touch);
    if (!sources->has_write && access->op != OP_CLEARENV)
        source_place(sources, access->record->old_value, SOURCE_INHERITED);
    uint64_t source = contact.is_set_up                      ? SOURCE_SET_UP
                      : !access->test && !sources->has_write ? SOURCE_FIRST_THREAD
                                                             : access_signature(access);
    sources->has_write = true;
    contact.source = sources->current = *source_place(sources, access->value, source);
    return contact;
}

contact_list contacts_of(const struct image *image, const struct histories *histories,
                         const char *resource)
{
    const struct resource *named = image_resource(image, resource);
    const struct history *history = histories_find(histories, resource);
    const access_list *own = named ? &named->accesses : &(access_list){0};
    const access_list *wide = &image->wide_accesses;
    bool is_variable = resource_is_variable(resource);
    struct sources sources = {.current = SOURCE_INHERITED};
    contact_list contacts = {0};
    for (size_t o = 0, w = 0; o < own->count || w < wide->count;) {
        bool is_named =
            w == wide->count || (o < own->count && own->items[o]->seq < wide->items[w]->seq);
        const struct access *access = is_named ? own->items[o++] : wide->items[w++];
        if (access->op == OP_UMASK)
            VEC_PUSH(contacts, (struct contact){.access = access, .source = sources.current});
        if (is_named || is_variable || access->kind == ACCESS_KIND_CHILD)
            VEC_PUSH(contacts, contact_of(&sources, history, access));
    }
    map_free(&sources.by_value);
    return contacts;
}

/* ---- The table ---- */

enum entry_kind {
    ENTRY_WHOLE,
    ENTRY_CALLS,
    ENTRY_FILLS,
    ENTRY_READS,
    ENTRY_SETS_UP,
    ENTRY_WRITES_VARY
};

struct key {
    uint64_t kind, reader, resource, source, may_have_failed, place;
};

static struct key key_of(enum entry_kind kind, struct precedent precedent, uint64_t place)
{
    bool is_about_value = kind == ENTRY_WHOLE || kind == ENTRY_CALLS || kind == ENTRY_FILLS;
    return (struct key){kind,
                        precedent.reader,
                        hash_text(precedent.resource),
                        is_about_value ? precedent.source : 0,
                        is_about_value && precedent.may_have_failed,
                        place};
}

static uint32_t look_up(const struct precedents *precedents, struct key key)
{
    const uint32_t *count = map_get(&precedents->entries, &key, sizeof key);
    return count ? *count : 0;
}

/* What holds for a run that passed also answers those who would take any run. */
static void enter(struct precedents *precedents, enum entry_kind kind, struct precedent seen,
                  uint64_t place, uint32_t count)
{
    for (int may_have_failed = seen.may_have_failed; may_have_failed < 2; may_have_failed++) {
        seen.may_have_failed = may_have_failed;
        struct key key = key_of(kind, seen, place);
        uint32_t *most = map_need(&precedents->entries, &key, sizeof key, sizeof *most);
        *most = count > *most ? count : *most;
    }
}

bool precedent_is_whole(const struct precedents *precedents, struct precedent wanted)
{
    return look_up(precedents, key_of(ENTRY_WHOLE, wanted, 0));
}

uint32_t precedent_calls(const struct precedents *precedents, struct precedent wanted,
                         uint64_t signature)
{
    return look_up(precedents, key_of(ENTRY_CALLS, wanted, signature));
}

uint64_t cache_place(struct locksets *locksets, const struct access *read)
{
    return hash_mix(read_place(read), access_is_in_once(locksets, read));
}

bool precedent_fills(const struct precedents *precedents, struct precedent wanted, uint64_t place)
{
    return look_up(precedents, key_of(ENTRY_FILLS, wanted, place));
}

bool precedent_reads(const struct precedents *precedents, struct precedent wanted)
{
    return look_up(precedents, key_of(ENTRY_READS, wanted, 0));
}

bool precedent_may_skip_write(const struct precedents *precedents, struct precedent wanted)
{
    struct precedent anyone = {.resource = wanted.resource};
    return look_up(precedents, key_of(ENTRY_WRITES_VARY, anyone, 0)) ||
           (wanted.source != SOURCE_SET_UP &&
            look_up(precedents, key_of(ENTRY_SETS_UP, wanted, 0)));
}

void precedents_free(struct precedents *precedents)
{
    map_free(&precedents->entries);
}

/* ---- Reading a run ---- */

struct run {
    struct precedents *precedents;
    const struct rerun *rerun; /* NULL for the recording */
    const struct image *image;
    struct locksets *locksets;
    bool command_failed;
    uint64_t *signatures; /* by access index; 0 until it is needed */
    const struct history *recorded;
};

static uint64_t signature_in(const struct run *run, const struct access *access)
{
    uint64_t *signature = &run->signatures[access->index];
    return *signature ? *signature : (*signature = access_signature(access));
}

static bool has_passed(const struct run *run, const struct party *party)
{
    const struct party *test = party->is_test ? party : party->head->test;
    if (!run->rerun)
        return !run->command_failed;
    return rerun_result(run->rerun, test && rerun_harness_of(run->image) ? test->name : NULL) ==
           RESULT_PASSED;
}

/* Reads before a set-up, and that write itself, are how the party came by the set-up's value. */
static bool is_whole_with(const struct run *run, const contact_list *own, uint64_t source)
{
    struct map has_found = {0};
    bool is_whole = true;
    VEC_EACH (contact, *own) {
        if (!contact->writes && contact->source == source)
            set_add_key(&has_found, &(uint64_t){signature_in(run, contact->access)},
                        sizeof(uint64_t));
    }
    bool has_begun = source != SOURCE_SET_UP, has_read = false;
    VEC_EACH (contact, *own) {
        has_begun |= contact->source == source;
        has_read |= !contact->writes && contact->source == source;
        if (contact->writes)
            is_whole &= contact->is_set_up && source == SOURCE_SET_UP;
        else if (has_begun)
            is_whole &= map_get(&has_found, &(uint64_t){signature_in(run, contact->access)},
                                sizeof(uint64_t)) != NULL;
    }
    map_free(&has_found);
    return is_whole && has_read;
}

static uint64_t first_recorded_write(const struct history *history, const char *test)
{
    VEC_EACH (touch, history->touches) {
        const struct access *access = (*touch)->access;
        if (access->kind == ACCESS_KIND_WRITE && !touch_is_set_up(*touch) && access->test &&
            strcmp(access->test->name, test) == 0)
            return access_signature(access);
    }
    return 0;
}

static void note_first_write(const struct run *run, const struct party *test,
                             const contact_list *own)
{
    VEC_EACH (contact, *own) {
        struct precedent seen = {.reader = reader_of_test(test->name),
                                 .resource = run->recorded->name};
        if (contact->is_set_up)
            enter(run->precedents, ENTRY_SETS_UP, seen, 0, 1);
        if (contact->access->kind != ACCESS_KIND_WRITE || contact->is_set_up)
            continue;
        if (signature_in(run, contact->access) != first_recorded_write(run->recorded, test->name))
            enter(run->precedents, ENTRY_WRITES_VARY,
                  (struct precedent){.resource = run->recorded->name}, 0, 1);
        return;
    }
}

static void note_party(const struct run *run, const struct party *party, const contact_list *own)
{
    struct precedent seen = {party->is_test ? reader_of_test(party->name) : party_lineage(party),
                             run->recorded->name, 0, !has_passed(run, party)};
    struct map calls = {0};
    const struct contact *first = NULL;
    VEC_EACH (contact, *own) {
        if (contact->writes)
            continue;
        const struct access *read = contact->access;
        uint64_t key[] = {seen.source = contact->source, signature_in(run, read)};
        uint32_t *so_far = map_need(&calls, key, sizeof key, sizeof *so_far);
        uint32_t count = *so_far += read->calls ? read->calls : 1;
        struct precedent anyone = {ANY_READER, seen.resource, seen.source, seen.may_have_failed};
        enter(run->precedents, ENTRY_CALLS, party->is_test ? seen : anyone, key[1], count);
        if (read->kind != ACCESS_KIND_WRITE)
            enter(run->precedents, ENTRY_FILLS, anyone, cache_place(run->locksets, read), 1);
        first = first ? first : contact;
    }
    map_free(&calls);
    if (party->is_test && run->image->harness->reads_unseen)
        note_first_write(run, party, own);
    if (!first)
        return;
    enter(run->precedents, ENTRY_READS, seen, 0, 1);
    const uint64_t sources[] = {first->source, SOURCE_SET_UP};
    for (size_t i = 0; !seen.may_have_failed && i < COUNT_OF(sources); i++) {
        seen.source = sources[i];
        if (!precedent_is_whole(run->precedents, seen) && is_whole_with(run, own, seen.source))
            enter(run->precedents, ENTRY_WHOLE, seen, 0, 1);
    }
}

/* A thread that no test has started can only have worked for a test that ran alone. */
static const struct party *test_of(const struct run *run, const struct access *access)
{
    bool is_alone = run->image->tests.count == 1 && access_is_outsiders(access);
    return is_alone ? run->image->tests.items[0] : access->test;
}

struct share {
    const struct party *party;
    contact_list contacts;
};

static void note_parties(const struct run *run, const contact_list *all, bool by_thread)
{
    VEC(struct share *) shares = {0};
    struct map by_party = {0};
    VEC_EACH (contact, *all) {
        const struct access *access = contact->access;
        const struct party *party = by_thread ? &access->thread->self : test_of(run, access);
        if (!party)
            continue;
        struct share *share = map_need_of(&by_party, party, sizeof *share);
        if (!share->party)
            VEC_PUSH(shares, share);
        share->party = party;
        VEC_PUSH(share->contacts, *contact);
    }
    VEC_EACH (share, shares) {
        note_party(run, (*share)->party, &(*share)->contacts);
        VEC_FREE((*share)->contacts);
    }
    VEC_FREE(shares);
    map_free(&by_party);
}

void precedents_note(struct precedents *precedents, const struct races *recorded,
                     const struct rerun *rerun, bool command_failed)
{
    if (rerun && (!rerun->image || rerun->schedule->hidden.count))
        return;
    struct run run = {.precedents = precedents,
                      .rerun = rerun,
                      .image = rerun ? rerun->image : recorded->image,
                      .locksets = rerun ? rerun->locksets : recorded->locksets,
                      .command_failed = command_failed};
    run.signatures = must_allocate(run.image->accesses.count, sizeof *run.signatures);
    VEC_EACH (history, recorded->histories.all) {
        run.recorded = *history;
        contact_list all = contacts_of(run.image, rerun ? &rerun->histories : &recorded->histories,
                                       (*history)->name);
        note_parties(&run, &all, false);
        note_parties(&run, &all, true);
        VEC_FREE(all);
    }
    free(run.signatures);
}
