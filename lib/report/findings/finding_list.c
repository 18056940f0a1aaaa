#include "report/findings/finding_list.h"

#include "report/findings/finding.h"
#include "report/findings/merge.h"

static bool is_folded(const struct race *race, const struct verdict *verdict)
{
    return race_is_only_possible(race) &&
           (!verdict || (verdict->kind == VERDICT_UNDECIDED && verdict->doubt));
}

/* One suspect for each possible reader in POSSIBLE, which are of one image. Empties it. */
static void add_folded(struct finding_list *list, const struct recording *recording,
                       race_list *possible)
{
    if (!possible->count)
        return;
    struct races *races = recording_races_of(recording, possible->items[0]->among->image);
    race_list folded = races_fold_by_reader(races, possible);
    VEC_EACH (race, folded) {
        /* Each reader stands on the worst verdict among its variables. */
        struct verdict shared = {0};
        VEC_EACH (part, *possible) {
            const struct verdict *own = recording_verdict(recording, *part);
            if (own && ((*race)->history == (*part)->history || !(*race)->history) &&
                (!shared.kind || own->unfinished || own->unexplained))
                shared = (struct verdict){.among = own->among,
                                          .kind = own->kind,
                                          .doubt = (*race)->pairs.items[0].status.doubt,
                                          .reason = own->reason,
                                          .unfinished = own->unfinished || shared.unfinished,
                                          .unexplained = own->unexplained || shared.unexplained};
        }
        VEC_PUSH(list->all, describe_race(recording, *race, shared.kind ? &shared : NULL));
    }
    VEC_FREE(folded);
    VEC_FREE(*possible);
}

void finding_list_add(struct finding_list *list, const struct recording *recording)
{
    race_list possible = {0};
    VEC_EACH (race, recording->races) {
        const struct verdict *verdict = recording_verdict(recording, *race);
        if (possible.count && possible.items[0]->among->image != (*race)->among->image)
            add_folded(list, recording, &possible);
        if (verdict && verdict->kind == VERDICT_UNNOTICED) {
            VEC_PUSH(list->unnoticed, (*race)->name);
            list->unnoticed_orders += verdict->orders_tried;
            if (verdict->depth &&
                (!list->unnoticed_depth || verdict->depth < list->unnoticed_depth))
                list->unnoticed_depth = verdict->depth;
        } else if (is_folded(*race, verdict)) {
            VEC_PUSH(possible, *race);
        } else {
            VEC_PUSH(list->all, describe_race(recording, *race, verdict));
        }
    }
    add_folded(list, recording, &possible);
    VEC_EACH (test, recording->screened)
        VEC_PUSH(list->screened, *test);
}

void finding_list_finish(struct finding_list *list, struct report *report)
{
    merge_findings(report, list->all.items, list->all.count);
    VEC_FREE(list->all);
    struct texts names = describe_texts(&report->arena, &list->unnoticed);
    if (names.count)
        report->unnoticed =
            arena_format(&report->arena,
                         "%s may be read unseen (by a walk, a shell, a cache or a test that saves "
                         "the old value), but no test noticed in %zu forced order%s%s",
                         texts_resources(&report->arena, &names), list->unnoticed_orders,
                         list->unnoticed_orders == 1 ? "" : "s",
                         list->unnoticed_depth
                             ? arena_format(&report->arena, ", to depth %u", list->unnoticed_depth)
                             : "");
    struct texts screened = describe_texts(&report->arena, &list->screened);
    if (screened.count)
        VEC_PUSH(
            report->notes,
            arena_format(&report->arena,
                         "to save time, %s saw several writers' values at once, where one "
                         "may hide the harm of another; `envrace why TEST` shows a test each alone",
                         texts_phrase(&report->arena, &screened, 1)));
}
