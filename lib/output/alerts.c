#include "output/alerts.h"

#include "output/text.h"

static struct alert cause_alert(struct labels *labels, const struct cause *cause)
{
    const struct finding *worst = cause->races[0], *shown = worst;
    for (size_t i = 0; i < cause->race_count && !shown->newcomer; i++)
        shown = cause->races[i]->newcomer ? cause->races[i] : shown;
    const char *title = cause->race_count == 1
                            ? worst->title
                            : arena_format(&labels->arena, "%zu races, one cause: %s",
                                           cause->race_count, cause->title);
    bool counts = labels->report->fail_on != FAIL_ON_FAILING || cause->severity >= SEVERITY_CRASH;
    return (struct alert){.races = cause->races,
                          .race_count = cause->race_count,
                          .shown = shown,
                          .level = counts ? ALERT_ERROR : ALERT_WARNING,
                          .title = title,
                          .body = text_cause_body(labels, cause)};
}

static struct alert suspect_alert(struct labels *labels, const struct finding *suspect)
{
    return (struct alert){
        .races = (const struct finding **)arena_copy(&labels->arena, (const void *)&suspect, 1,
                                                     sizeof(struct finding *)),
        .race_count = 1,
        .shown = suspect,
        .level = labels->report->fail_on == FAIL_ON_SUSPECT ? ALERT_ERROR : ALERT_NOTE,
        .title = suspect->title,
        .body = text_finding_body(labels, suspect)};
}

const struct alert *alerts_list(struct labels *labels, struct source_tree *tree, size_t *count)
{
    const struct report *report = labels->report;
    struct arena *arena = &labels->arena;
    *count = report->cause_count + report->suspects.count;
    struct alert *alerts = arena_allocate(arena, *count, sizeof *alerts);
    for (size_t i = 0; i < *count; i++) {
        struct alert *alert = &alerts[i];
        *alert = i < report->cause_count
                     ? cause_alert(labels, &report->causes[i])
                     : suspect_alert(labels, &report->suspects.items[i - report->cause_count]);
        alert->title = inert_line(arena, alert->title);
        alert->anchor = source_tree_anchor(tree, alert->shown);
        if (alert->shown->newcomer)
            alert->body =
                arena_format(arena, "New since the baseline: %s\n\n%s",
                             inert_line(arena, alert->shown->newcomer->party), alert->body);
    }
    return alerts;
}
