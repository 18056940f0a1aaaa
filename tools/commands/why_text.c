#include "commands/why_text.h"

#include "analysis/model/children.h"
#include "common/status.h"
#include "output/inert.h"
#include "output/standing.h"
#include "report/blind_spots/sequential.h"
#include "report/texts.h"

enum {
    MOST_NAMES = 4,
    MOST_ORDERS = 12
};

struct page {
    FILE *out;
    const char *test;
    struct arena arena;
};

static const char *shown(struct page *page, const char *text)
{
    return inert_line(&page->arena, text);
}

static const char *name_some(struct page *page, text_list *list)
{
    struct texts names = describe_texts(&page->arena, list);
    const char *text = "";
    for (size_t i = 0; i < names.count && i < MOST_NAMES; i++)
        text =
            arena_format(&page->arena, "%s%s%s", text, i ? ", " : "", shown(page, names.items[i]));
    return names.count > MOST_NAMES
               ? arena_format(&page->arena, "%s and %zu more", text, names.count - MOST_NAMES)
               : text;
}

static const char *how_used(struct page *page, const struct use *use)
{
    const struct touch *surest = use->touches.items[0];
    VEC_EACH (touch, use->touches)
        surest = touch_is_possible(surest) && !touch_is_possible(*touch) ? *touch : surest;
    const struct access *access = surest->access;
    if (use->writes)
        return "it writes";
    if (access->kind == ACCESS_KIND_CHILD)
        return arena_format(&page->arena, "its child %s %s", shown(page, children_program(access)),
                            touch_is_possible(surest) ? "inherits" : "depends on");
    return access->op == OP_WALK       ? "it walks over"
           : touch_is_possible(surest) ? "it may read"
                                       : "it reads";
}

/* The resources that are used in one way, and who else changes them. */
struct usage {
    const char *how;
    text_list resources;
    text_list writers;
};

typedef VEC(struct usage) usage_list;

static void add_usage(struct page *page, usage_list *usages, const struct use *own)
{
    text_list writers = {0};
    VEC_EACH (use, own->history->uses) {
        if (*use != own && ((*use)->writes || (*use)->set_up))
            VEC_PUSH(writers, (*use)->test->name);
    }
    if (!writers.count)
        return;
    const char *how = how_used(page, own);
    bool stands_alone = own->writes || (own->dependence && !touch_is_possible(own->dependence));
    size_t at = stands_alone ? usages->count : 0;
    while (at < usages->count && strcmp(usages->items[at].how, how) != 0)
        at++;
    if (at == usages->count)
        VEC_PUSH(*usages, (struct usage){.how = how});
    VEC_PUSH(usages->items[at].resources, own->history->name);
    VEC_EACH (writer, writers)
        VEC_PUSH(usages->items[at].writers, *writer);
    VEC_FREE(writers);
}

static void add_steady_reads(const struct races *races, const struct party *test, text_list *steady)
{
    VEC_EACH (access, races->image->accesses) {
        if ((*access)->test == test && (*access)->kind == ACCESS_KIND_READ && *(*access)->name &&
            !histories_find(&races->histories, (*access)->name))
            VEC_PUSH(*steady, (*access)->name);
    }
}

static void write_uses(struct page *page, const struct recording *recording)
{
    usage_list usages = {0};
    text_list steady = {0};
    VEC_EACH (races, recording->images) {
        const struct party *test = image_test((*races)->image, page->test);
        if (!test)
            continue;
        add_steady_reads(*races, test, &steady);
        VEC_EACH (history, (*races)->histories.all) {
            VEC_EACH (use, (*history)->uses) {
                if ((*use)->test == test)
                    add_usage(page, &usages, *use);
            }
        }
    }
    fprintf(page->out, "\nWhat %s uses:\n", shown(page, page->test));
    VEC_EACH (usage, usages)
        fprintf(page->out, "  %s %s\n    changed by %s\n", usage->how,
                name_some(page, &usage->resources), name_some(page, &usage->writers));
    if (steady.count)
        fprintf(page->out, "  it reads %s\n    which no test changes\n", name_some(page, &steady));
    else if (!usages.count)
        fputs("  nothing that another test changes\n", page->out);
    VEC_FREE(usages);
}

/* Test names are long, and every line is about the same one. */
static const char *shorten(struct page *page, const char *description)
{
    size_t length = strlen(page->test);
    for (const char *at = description; (at = strstr(at, page->test)); at++) {
        if ((at == description || at[-1] == ' ') && strchr(" ,", at[length]))
            return arena_format(&page->arena, "%.*sthis test%s", (int)(at - description),
                                description, at + length);
    }
    return description;
}

static void write_orders(struct page *page, const struct settle_options *options)
{
    static const char *const results[] = {[RESULT_NOT_RUN] = "not run",
                                          [RESULT_PASSED] = "passed",
                                          [RESULT_FAILED] = "failed",
                                          [RESULT_POISONED] = "poisoned",
                                          [RESULT_UNENDED] = "no end"};
    if (options->orders.count)
        fputs("\nWhat it did in each forced order:\n", page->out);
    size_t listed = 0;
    for (int passed = 0; passed < 2; passed++) {
        VEC_EACH (order, options->orders) {
            if ((order->result == RESULT_PASSED) == passed && (!passed || listed < MOST_ORDERS)) {
                fprintf(page->out, "  %-8s %s\n", results[order->result],
                        shown(page, shorten(page, order->description)));
                listed++;
            }
        }
    }
    if (listed < options->orders.count)
        fprintf(page->out, "  passed   in %zu more\n", options->orders.count - listed);
}

static bool is_party(const struct finding *finding, const char *test)
{
    for (size_t i = 0; i < finding->parties.count; i++) {
        if (strcmp(finding->parties.items[i], test) == 0)
            return true;
    }
    return false;
}

static bool write_cause(struct page *page, const struct finding *finding)
{
    const struct failing_test *own = NULL;
    for (size_t i = 0; i < finding->failing_test_count; i++) {
        if (finding->failing_tests[i].test &&
            strcmp(finding->failing_tests[i].test, page->test) == 0)
            own = &finding->failing_tests[i];
    }
    bool can_crash = finding->hazard == HAZARD_CRASH && finding->verdict == VERDICT_CONFIRMED &&
                     is_party(finding, page->test);
    if (!own && !can_crash)
        return false;
    fprintf(page->out, "\nrace %s: %s\n", finding->id, shown(page, finding->title));
    if (own)
        fprintf(page->out, "  it %s in %u of %u forced runs, and in %u of %u controls\n",
                own->hangs ? "hung" : "failed", own->trials.forced_failures,
                own->trials.forced_runs, own->trials.control_failures, own->trials.control_runs);
    else
        fprintf(page->out, "  %s\n", shown(page, finding->risk));
    if (own && own->damage.count)
        fprintf(page->out, "  it would %s\n", shown(page, damage_words(&page->arena, own->damage)));
    fprintf(page->out, "  fix: %s\n  replay: %s\n", shown(page, finding->fix),
            shown(page, finding->replay));
    return true;
}

/* Why the test cannot be cleared, or NULL. */
static const char *find_doubt(const struct page *page, const struct recording *recording,
                              const struct report *report)
{
    if (!report->complete)
        return report->blind_spots.count ? report->blind_spots.items[0]
                                         : "the recording is incomplete";
    VEC_EACH (verdict, recording->verdicts) {
        if ((*verdict)->unfinished)
            return "the reruns ended early; run again, with a larger --budget if it ran out";
    }
    for (int suspects = 0; suspects < 2; suspects++) {
        const struct finding *all = suspects ? report->suspects.items : report->findings.items;
        for (size_t i = 0; i < (suspects ? report->suspects.count : report->findings.count); i++) {
            if (all[i].reason && is_party(&all[i], page->test))
                return all[i].reason;
        }
    }
    return NULL;
}

static const char *depth_words(struct page *page, const struct recording *recording)
{
    unsigned least = 0;
    VEC_EACH (verdict, recording->verdicts) {
        if ((*verdict)->orders_tried && (*verdict)->depth && (!least || (*verdict)->depth < least))
            least = (*verdict)->depth;
    }
    return least ? arena_format(&page->arena, " in any order to depth %u", least) : "";
}

int why_write(FILE *out, const struct recording *recording, const struct report *report,
              const struct settle_options *options)
{
    struct page page = {.out = out, .test = options->only_test};
    write_uses(&page, recording);
    write_orders(&page, options);
    bool explains = false, has_failed = false;
    VEC_EACH (finding, report->findings)
        explains |= write_cause(&page, finding);
    VEC_EACH (order, options->orders)
        has_failed |= result_is_failure(order->result);
    const char *doubt = explains ? NULL : find_doubt(&page, recording, report);
    const char *test = shown(&page, page.test);
    const char *note = sequential_reason(&page.arena, recording);
    note = note || !explains ? note : report->sequential_hint;
    if (note)
        fprintf(out, "\nnote: %s\n", shown(&page, note));
    if (explains)
        fprintf(out, "\nenvrace: the environment can make %s fail\n", test);
    else if (doubt)
        fprintf(out, "\nenvrace: %s is not cleared: %s\n", test, shown(&page, doubt));
    else
        fprintf(out, "\nenvrace: the environment does not explain failures of %s%s%s\n", test,
                depth_words(&page, recording),
                has_failed ? "; those above did not depend on the changed values" : "");
    arena_free(&page.arena);
    return explains ? STATUS_RACES : doubt ? STATUS_INCOMPLETE : STATUS_CLEAN;
}
