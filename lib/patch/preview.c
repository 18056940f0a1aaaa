#include "patch/preview.h"

#include <unistd.h>

#include "patch/lasting.h"
#include "patch/patch.h"

bool preview_is_due(const struct report *report)
{
    bool is_due = false;
    VEC_EACH (finding, report->findings) {
        if (is_due || finding->language != LANGUAGE_RUST || finding->by_thread)
            continue;
        char *sources = must_format("%s.d", finding->program);
        is_due = access(sources, R_OK) == 0;
        free(sources);
    }
    return is_due;
}

static struct texts copy_texts(struct arena *arena, struct texts texts)
{
    const char **items = arena_allocate(arena, texts.count, sizeof *items);
    for (size_t i = 0; i < texts.count; i++)
        items[i] = arena_text(arena, texts.items[i]);
    return (struct texts){items, texts.count};
}

static const struct patch_plan *copy_plan(struct arena *arena, const struct need *need)
{
    struct patch_plan plan = need->plan ? *need->plan : (struct patch_plan){.kind = FIX_ADD_LOCK};
    plan.lock.name = arena_text(arena, plan.lock.name);
    plan.lock.key = arena_text(arena, plan.lock.key);
    plan.label = arena_text(arena, plan.label);
    plan.merged = copy_texts(arena, plan.merged);
    plan.newcomers = copy_texts(arena, plan.newcomers);
    plan.latecomers = copy_texts(arena, plan.latecomers);
    plan.first_by_hand = arena_text(arena, need->obstacle.by_hand);
    return arena_copy(arena, &plan, 1, sizeof plan);
}

/* `fix` has a second run, with a terminal or without. This one stands for both. */
static void heed_leftovers(struct leftovers *leftovers, struct needs *needs,
                           const struct report *report, const struct recording *recording)
{
    struct suite_record record = {.recording = recording, .report = report};
    struct suite_records records = {{record, record}};
    leftovers_judge(leftovers, needs, &records, true);
    if (lasting_is_due(needs))
        lasting_examine(needs, &records);
    leftovers_protect(leftovers, needs);
}

void preview_plan(struct report *report, const struct recording *recording,
                  struct workspace *workspace)
{
    struct leftovers leftovers = {.are_for_advice = true};
    struct needs needs = {0};
    finding_list findings = {0};
    VEC_EACH (finding, report->findings)
        VEC_PUSH(findings, finding);
    if (needs_add(&needs, workspace, report, &findings, &(struct error){0})) {
        heed_leftovers(&leftovers, &needs, report, recording);
        struct patch patch = patch_make(workspace, &needs);
        patch_free(&patch);
        VEC_EACH (finding, report->findings) {
            const struct need *need = needs_find(&needs, workspace, finding);
            if (need && (need->plan || need->obstacle.by_hand))
                finding->plan = copy_plan(&report->arena, need);
        }
    }
    VEC_FREE(findings);
    needs_free(&needs);
    leftovers_free(&leftovers);
}
