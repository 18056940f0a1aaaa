#include "output/digest.h"

enum {
    MOST_PLAIN_PARTIES = 4,
    MOST_PLAIN_READERS = 2,
    MOST_PLAIN_GROUPS = 3,
    MOST_LINE_VARIABLES = 1,
    MOST_VERBOSE_VARIABLES = 4
};

typedef VEC(const char *) name_list;

struct line_draft {
    const struct report_access *access;
    const char *path;
    name_list variables;
};

/* A party, and later the group that it leads. */
struct draft {
    name_list parties;
    size_t order;
    bool writes;
    bool fails;
    bool is_quoted; /* its failure is */
    bool is_proof;  /* that, or in the pair that best shows the worst or the riskiest race */
    bool is_absorbed;
    VEC(struct line_draft) lines;
};

struct maker {
    struct labels *labels;
    bool names_variables;
    VEC(struct draft *) drafts;
    struct map by_party;
};

static void add_name(name_list *names, const char *name)
{
    VEC_EACH (known, *names) {
        if (strcmp(*known, name) == 0)
            return;
    }
    VEC_PUSH(*names, name);
}

static struct texts keep_names(struct labels *labels, name_list *names)
{
    struct texts kept = {
        arena_copy(&labels->arena, names->items, names->count, sizeof *names->items), names->count};
    VEC_FREE(*names);
    return kept;
}

static struct draft *draft_of(struct maker *maker, const char *party)
{
    void **place = map_place(&maker->by_party, party, strlen(party));
    if (!*place) {
        struct draft *draft = *place = arena_allocate(&maker->labels->arena, 1, sizeof *draft);
        draft->order = maker->drafts.count;
        VEC_PUSH(draft->parties, party);
        VEC_PUSH(maker->drafts, draft);
    }
    return *place;
}

static bool same_text(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* Stacks that differ only in frames that are not shown would print alike. */
static bool looks_alike(struct labels *labels, const struct line_draft *line,
                        const struct report_access *access, const char *path)
{
    const struct report_access *known = line->access;
    return strcmp(line->path, path) == 0 && same_text(labels_verb(known), labels_verb(access)) &&
           same_text(known->through, access->through) && same_text(known->value, access->value) &&
           known->crashed == access->crashed &&
           same_text(labels_locks(labels, known), labels_locks(labels, access));
}

static void add_access(struct maker *maker, const struct finding *race,
                       const struct report_access *access)
{
    struct draft *draft = draft_of(maker, access->party);
    const char *path = labels_call_path(maker->labels, access);
    struct line_draft *line = NULL;
    VEC_EACH (known, draft->lines) {
        if (!line && looks_alike(maker->labels, known, access, path))
            line = known;
    }
    if (!line) {
        VEC_PUSH(draft->lines, (struct line_draft){.access = access, .path = path});
        line = &VEC_LAST(draft->lines);
    }
    draft->writes |= access->writes;
    const char *name = access->variable;
    if (name && *name && strcmp(name, "environ") != 0 &&
        (maker->names_variables || strcmp(name, race->variable) != 0))
        add_name(&line->variables, name);
}

static void add_race(struct maker *maker, const struct finding *race)
{
    for (size_t i = 0; i < race->access_count; i++)
        add_access(maker, race, &race->accesses[i]);
    for (size_t i = 0; i < race->member_count; i++) {
        const struct member *member = &race->members[i];
        if (!member_counts(member))
            continue;
        struct draft *draft = draft_of(maker, member->party);
        const struct report_access *access = member->access ? member->access : member->write;
        if (access && (!draft->lines.count || (member->writes && !draft->writes)))
            add_access(maker, race, access);
        draft->writes |= member->writes;
    }
    for (size_t i = 0; i < race->parties.count; i++)
        draft_of(maker, race->parties.items[i]);
}

/* The line that stands for a party: its first write, else its first read. */
static struct line_draft *main_line(const struct draft *draft)
{
    VEC_EACH (line, draft->lines) {
        if (line->access->writes == draft->writes)
            return line;
    }
    return NULL;
}

static int compare_drafts(const void *left, const void *right)
{
    const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;
    const struct line_draft *line_a = main_line(a), *line_b = main_line(b);
    int order = COMPARE(b->writes, a->writes);
    order = order ? order : COMPARE(!line_a, !line_b);
    order = order ? order : COMPARE(b->is_proof, a->is_proof);
    /* The guilty writer comes before one that it hurts. */
    order = order || !a->writes ? order : COMPARE(a->is_quoted, b->is_quoted);
    order = order ? order : COMPARE(b->is_quoted, a->is_quoted);
    order = order || a->is_proof ? order : COMPARE(b->fails, a->fails);
    if (!order && line_a && line_b && !a->is_proof)
        order = COMPARE(line_a->access->locks.count > 0, line_b->access->locks.count > 0);
    if (!order && !a->is_proof)
        order = COMPARE(b->parties.count, a->parties.count);
    return order ? order : COMPARE(a->order, b->order);
}

static bool lacks_a_lock_of(const struct report_access *access, const struct report_access *other)
{
    for (size_t i = 0; i < other->held.count; i++) {
        bool has =
            !other->held.items[i].certain || labels_is_incidental(other, &other->held.items[i]);
        for (size_t j = 0; j < access->held.count; j++)
            has |= strcmp(access->held.items[j].name, other->held.items[i].name) == 0;
        if (!has)
            return true;
    }
    return false;
}

/* In a crowd, a party keeps its main line, one where it lacks that line's lock, and a crash. A
 * writer whose failure is quoted also keeps a read, as that is where it is hurt. */
static void keep_telling_lines(struct labels *labels, struct draft *draft)
{
    const struct line_draft *main = main_line(draft);
    if (!main)
        return;
    const struct report_access *chief = main->access;
    bool shows_gap = false, wants_read = draft->is_quoted && draft->writes;
    size_t kept = 0;
    VEC_EACH (line, draft->lines) {
        bool is_gap = !shows_gap && lacks_a_lock_of(line->access, chief);
        shows_gap |= is_gap;
        bool is_read = wants_read && !line->access->writes;
        wants_read &= !is_read;
        line->path = labels_call_site(labels, line->access);
        if (line->access == chief || is_gap || is_read || line->access->crashed)
            draft->lines.items[kept++] = *line;
        else
            VEC_FREE(line->variables);
    }
    draft->lines.count = kept;
}

static void absorb(struct draft *leader, struct draft *draft)
{
    for (size_t i = 0; i < draft->lines.count; i++) {
        VEC_EACH (name, draft->lines.items[i].variables)
            add_name(&leader->lines.items[i].variables, *name);
    }
    VEC_PUSH(leader->parties, draft->parties.items[0]);
    leader->is_proof |= draft->is_proof;
    draft->is_absorbed = true;
}

static bool has_crashed(const struct draft *draft)
{
    bool crashed = false;
    VEC_EACH (line, draft->lines)
        crashed |= line->access->crashed;
    return crashed;
}

/* A library's lock that someone happened to hold sets no party apart. */
static const char *telling_locks(struct labels *labels, const struct report_access *access)
{
    const char *names = "";
    for (size_t i = 0; i < access->held.count; i++) {
        const struct lock_ref *lock = &access->held.items[i];
        if (lock_can_serve(lock) || (lock->certain && !labels_is_incidental(access, lock)))
            names = arena_format(&labels->arena, "%s %d%s", names, lock->certain,
                                 lock_label(&labels->arena, lock));
    }
    return names;
}

/* Equal for parties whose lines differ only in their callers and variables. */
static const char *likeness(struct labels *labels, const struct draft *draft)
{
    const char *key = draft->writes ? "writer" : "reader";
    VEC_EACH (line, draft->lines) {
        const struct report_access *access = line->access;
        key = arena_format(&labels->arena, "%s\n%s\n%s\n%s\n%s", key, labels_verb(access),
                           labels_call_site(labels, access), telling_locks(labels, access),
                           access->through ? access->through : "");
    }
    return key;
}

/* Returns how many groups are left. */
static size_t fold(struct maker *maker)
{
    struct labels *labels = maker->labels;
    struct map leaders = {0};
    size_t groups = 0;
    VEC_EACH (each, maker->drafts) {
        struct draft *draft = *each;
        if (!labels->options->verbose)
            keep_telling_lines(labels, draft);
        const char *key = likeness(labels, draft);
        void **leader = map_place(&leaders, key, strlen(key));
        if (*leader && !has_crashed(draft))
            absorb(*leader, draft);
        else if (!has_crashed(draft))
            *leader = draft;
        groups += !draft->is_absorbed;
    }
    map_free(&leaders);
    return groups;
}

static void keep_groups(struct digest *digest, struct maker *maker, bool shows_all)
{
    struct arena *arena = &maker->labels->arena;
    digest->groups = arena_allocate(arena, maker->drafts.count, sizeof *digest->groups);
    VEC_EACH (each, maker->drafts) {
        struct draft *draft = *each;
        if (!draft->is_absorbed) {
            struct digest_group *group = &digest->groups[digest->group_count++];
            group->parties = keep_names(maker->labels, &draft->parties);
            group->writes = draft->writes;
            group->is_shown =
                maker->labels->options->verbose ||
                (draft->lines.count && (shows_all || draft->is_proof || has_crashed(draft)));
            group->lines = arena_allocate(arena, draft->lines.count, sizeof *group->lines);
            VEC_EACH (line, draft->lines)
                group->lines[group->line_count++] = (struct digest_line){
                    line->access, line->path, keep_names(maker->labels, &line->variables)};
        }
        VEC_EACH (line, draft->lines)
            VEC_FREE(line->variables);
        VEC_FREE(draft->lines);
        VEC_FREE(draft->parties);
    }
}

static void gather_failures(struct digest *digest, struct labels *labels)
{
    VEC(struct failing_test) all = {0};
    VEC(struct damaged_file) damage = {0};
    for (size_t r = 0; r < digest->race_count; r++) {
        size_t count;
        const struct failing_test *tests = labels_failing_tests(labels, digest->races[r], &count);
        for (size_t i = 0; i < count; i++) {
            for (size_t file = 0; file < tests[i].damage.count; file++)
                VEC_PUSH(damage, tests[i].damage.items[file]);
            bool is_known = false;
            VEC_EACH (known, all)
                is_known |= same_text(known->test, tests[i].test);
            if (!is_known)
                VEC_PUSH(all, tests[i]);
        }
    }
    digest->failures = arena_copy(&labels->arena, all.items, all.count, sizeof *all.items);
    digest->failure_count = all.count;
    const char *deeds =
        damage_words(&labels->arena, (struct damaged_files){damage.items, damage.count});
    digest->damage = deeds
                         ? arena_format(&labels->arena, "%s would %s",
                                        digest->race_count > 1 ? "these races" : "this race", deeds)
                         : NULL;
    VEC_FREE(damage);
    VEC_FREE(all);
}

static struct draft *find_draft(const struct maker *maker, const char *party)
{
    return party ? map_get(&maker->by_party, party, strlen(party)) : NULL;
}

static void mark_proof(const struct maker *maker, const struct digest *digest)
{
    const struct report_access *pairs[] = {digest->races[0]->write, digest->races[0]->other,
                                           digest->riskiest->write, digest->riskiest->other};
    size_t count = digest->riskiest->hazard > digest->races[0]->hazard ? COUNT_OF(pairs) : 2;
    for (size_t i = 0; i < count; i++) {
        struct draft *draft = find_draft(maker, pairs[i]->party);
        if (draft)
            draft->is_proof = true;
    }
    for (size_t i = 0; i < digest->failure_count; i++) {
        struct draft *draft = find_draft(maker, digest->failures[i].test);
        if (draft) {
            draft->fails = true;
            draft->is_quoted = i == 0;
            draft->is_proof |= i == 0;
        }
    }
}

static void sort_drafts(struct maker *maker)
{
    vec_sort(maker->drafts.items, maker->drafts.count, sizeof(struct draft *), compare_drafts);
}

/* Fills in DIGEST's groups and failures. */
static struct digest complete(struct labels *labels, struct digest digest)
{
    const struct finding *const *races = digest.races;
    struct maker maker = {.labels = labels};
    for (size_t r = 0; r < digest.race_count; r++)
        maker.names_variables |= strcmp(races[r]->variable, races[0]->variable) != 0 ||
                                 races[r]->kind == RACE_MEMORY || races[r]->variables.count > 1;
    for (size_t r = 0; r < digest.race_count; r++)
        add_race(&maker, races[r]);
    gather_failures(&digest, labels);
    mark_proof(&maker, &digest);

    size_t readers = 0;
    VEC_EACH (draft, maker.drafts)
        readers += !(*draft)->writes;
    bool shows_all = maker.drafts.count <= MOST_PLAIN_PARTIES && readers <= MOST_PLAIN_READERS;
    sort_drafts(&maker);
    if (!shows_all) {
        shows_all = fold(&maker) <= MOST_PLAIN_GROUPS;
        sort_drafts(&maker);
    }
    keep_groups(&digest, &maker, shows_all);
    VEC_FREE(maker.drafts);
    map_free(&maker.by_party);
    return digest;
}

struct digest digest_of_race(struct labels *labels, const struct finding *race)
{
    return complete(labels, (struct digest){.races = (const struct finding **)arena_copy(
                                                &labels->arena, (const void *)&race, 1,
                                                sizeof(struct finding *)),
                                            .race_count = 1,
                                            .riskiest = race,
                                            .title = race->title,
                                            .risk = race->risk,
                                            .fix = race->fix});
}

struct digest digest_of_cause(struct labels *labels, const struct cause *cause)
{
    return complete(labels, (struct digest){.races = cause->races,
                                            .race_count = cause->race_count,
                                            .riskiest = cause->riskiest,
                                            .title = cause->title,
                                            .risk = cause->risk,
                                            .fix = cause->advice});
}

const char *digest_failure_name(struct labels *labels, const struct failing_test *test)
{
    return arena_format(&labels->arena, "%s%s", test->test ? test->test : "the program",
                        test->hangs ? " hangs" : "");
}

const char *digest_failure_text(struct labels *labels, const struct failing_test *test,
                                bool is_first)
{
    const char *when = test->needs_leftover ? " unless the other has run first"
                       : is_first           ? " when this order is forced"
                                            : "";
    const char *text = arena_format(&labels->arena, "%s%s%s", digest_failure_name(labels, test),
                                    *when && !test->hangs ? "," : "", when);
    if (!test->trials.forced_runs)
        return text;
    return arena_format(&labels->arena, "%s  (%s)", text, labels_trials(labels, &test->trials));
}

const char *digest_remarks(struct labels *labels, const struct digest_line *line, bool with_locks)
{
    const struct report_access *access = line->access;
    const char *items[7];
    struct texts remarks = {items, 0};
    const char *names =
        labels_list(labels, &line->variables,
                    labels->options->verbose ? MOST_VERBOSE_VARIABLES : MOST_LINE_VARIABLES);
    if (access->value)
        items[remarks.count++] =
            arena_format(&labels->arena, "%s=%s", *names ? names : "value", access->value);
    else if (*names)
        items[remarks.count++] = names;
    if (access->through)
        items[remarks.count++] =
            arena_format(&labels->arena, "%s %s",
                         strcmp(access->op, "spawn") == 0 ? "starts" : "inside", access->through);
    if (access->outlives_test)
        items[remarks.count++] = "in a thread that outlives its test";
    else if (access->for_client)
        items[remarks.count++] = "in a thread that serves several tests";
    if (with_locks)
        items[remarks.count++] = labels_locks(labels, access);
    if (access->crashed)
        items[remarks.count++] = "CRASHED in this call";
    else if (access->in_flight)
        items[remarks.count++] = "IN FLIGHT at the crash";
    if (labels->options->verbose && access->count > 1)
        items[remarks.count++] = labels_count(labels, access->count, "time");
    return labels_list(labels, &remarks, SIZE_MAX);
}
