#include "output/text_parties.h"

enum {
    MOST_ACCESS_LINES = 4,
    PARTY_COLUMN = 38,
    WIDEST_PARTY_COLUMN = 62,
};

struct listing {
    struct text_page *page;
    size_t column;     /* of the locks */
    struct map stacks; /* those that have been written */
};

static size_t width_of(struct text_page *page, const char *text)
{
    return inert_width(inert_line(&page->labels->arena, text));
}

static const char *frame_text(struct labels *labels, const struct frame *frame)
{
    struct frame unnamed = *frame;
    unnamed.function = NULL;
    return arena_format(&labels->arena, "%s  %s%s", frame->function ? frame->function : "??",
                        labels_place(labels, &unnamed), frame->inlined ? "  (inlined)" : "");
}

/* Stacks that differ only in their test count as one, since the line above has the test's part. */
static bool is_new_stack(struct listing *listing, const struct report_access *access,
                         struct shown_frames frames)
{
    struct labels *labels = listing->page->labels;
    const char *key = "";
    for (size_t i = 0; i < frames.count; i++) {
        const char *function = frames.items[i]->function;
        if (i && access->test && function && strstr(function, access->test))
            break;
        key = arena_format(&labels->arena, "%s\n%s", key, frame_text(labels, frames.items[i]));
    }
    return labels_is_new(&listing->stacks, key);
}

static void write_stack(struct listing *listing, const struct report_access *access)
{
    struct text_page *page = listing->page;
    struct shown_frames frames = labels_stack(page->labels, access);
    if (!is_new_stack(listing, access, frames))
        return;
    for (size_t i = 0; i < frames.count; i++) {
        page_put(page, NULL, TEXT_MARGIN);
        page_put(page, frames.items[i]->is_user ? NULL : DIM,
                 arena_format(&page->labels->arena, "#%-2td %s", frames.items[i] - access->stack,
                              frame_text(page->labels, frames.items[i])));
        page_end_line(page);
    }
}

static void write_line(struct listing *listing, const struct digest_line *line, bool with_locks)
{
    struct text_page *page = listing->page;
    const char *remarks = digest_remarks(page->labels, line, with_locks);
    page_pad(page, 4);
    page_put(page, line->access->writes ? YELLOW : CYAN, labels_verb(line->access));
    page_put(page, NULL, " ");
    page_pad(page, strlen(TEXT_MARGIN));
    page_flow(page, NULL,
              *remarks ? arena_format(&page->labels->arena, "%s  (%s)", line->path, remarks)
                       : line->path,
              TEXT_MARGIN);
    page_end_line(page);
    if (page->labels->options->verbose)
        write_stack(listing, line->access);
}

static const char *group_name(struct text_page *page, const struct digest_group *group)
{
    return labels_list(page->labels, &group->parties, 1);
}

/* Returns false if the group's locks differ from line to line, or do not fit beside its name. */
static bool put_locks(const struct listing *listing, const struct digest_group *group)
{
    struct text_page *page = listing->page;
    const char *locks = labels_locks(page->labels, group->lines[0].access);
    for (size_t i = 1; i < group->line_count; i++) {
        if (strcmp(locks, labels_locks(page->labels, group->lines[i].access)) != 0)
            return false;
    }
    size_t width = 2 + width_of(page, locks);
    if (listing->column + width <= page->width)
        page_pad(page, listing->column);
    if (page->column + width > page->width) {
        if (group->line_count == 1)
            return false;
        page_end_line(page);
        page_pad(page, 2);
    }
    page_put(page, NULL, "  ");
    page_flow(page, NULL, locks, TEXT_MARGIN);
    return true;
}

static void write_group(struct listing *listing, const struct digest_group *group)
{
    struct text_page *page = listing->page;
    page_pad(page, 2);
    page_put(page, BOLD, group_name(page, group));
    bool has_locks = group->line_count && put_locks(listing, group);
    page_end_line(page);

    size_t most = page_limit(page, MOST_ACCESS_LINES), hidden = 0;
    for (size_t i = 0; i < group->line_count; i++) {
        const struct report_access *access = group->lines[i].access;
        if (i < most || access->crashed || access->in_flight || group->line_count == most + 1)
            write_line(listing, &group->lines[i], !has_locks);
        else
            hidden++;
    }
    if (hidden)
        fprintf(page->out, "    and %zu more lines\n", hidden);
    if (page->labels->options->verbose && group->parties.count > 1) {
        page_put(page, NULL, "    likewise");
        page_put_some(page, &(struct texts){group->parties.items + 1, group->parties.count - 1},
                      TEXT_MARGIN);
        page_end_line(page);
    }
}

static size_t party_column(struct text_page *page, const struct digest *digest)
{
    size_t column = PARTY_COLUMN;
    for (size_t i = 0; i < digest->group_count; i++) {
        size_t width = 2 + width_of(page, group_name(page, &digest->groups[i]));
        if (digest->groups[i].is_shown && width > column && width <= WIDEST_PARTY_COLUMN)
            column = width;
    }
    return column;
}

/* One line for the groups that are not shown: their lines, which are short where tests' names are
 * not, or without lines their names. */
static void write_rest(struct text_page *page, const struct digest *digest, bool writes)
{
    VEC(const char *) names = {0};
    struct map seen = {0};
    size_t count = 0;
    for (size_t g = 0; g < digest->group_count; g++) {
        const struct digest_group *group = &digest->groups[g];
        if (group->is_shown || group->writes != writes)
            continue;
        count += group->parties.count;
        const struct frame *site = NULL;
        for (size_t i = 0; i < group->line_count && !site; i++) {
            if (group->lines[i].access->writes == writes)
                site = labels_site_frame(page->labels, group->lines[i].access);
        }
        bool has_line = site && site->is_user && site->line;
        if (has_line && labels_is_new(&seen, labels_place(page->labels, site)))
            VEC_PUSH(names, labels_place(page->labels, site));
        for (size_t i = 0; !has_line && i < group->parties.count; i++)
            VEC_PUSH(names, group->parties.items[i]);
    }
    if (count) {
        page_put(page, NULL, "  and ");
        page_put(page, NULL,
                 labels_count(page->labels, count, writes ? "more writer" : "more reader"));
        page_put_some(page, &(struct texts){names.items, names.count}, TEXT_MARGIN);
        page_end_line(page);
    }
    VEC_FREE(names);
    map_free(&seen);
}

static void write_child(struct listing *listing, const struct report_access *read)
{
    struct text_page *page = listing->page;
    struct report_access own = *read;
    own.through = NULL;
    page_put(page, NULL, "  the child process ");
    page_put(page, BOLD, read->through ? read->through : read->party);
    page_end_line(page);
    write_line(listing, &(struct digest_line){&own, labels_call_path(page->labels, read), {0}},
               false);
}

void text_write_parties(struct text_page *page, const struct digest *digest)
{
    struct listing listing = {page, party_column(page, digest), {0}};
    for (int writes = 1; writes >= 0; writes--) {
        for (size_t i = 0; i < digest->group_count; i++) {
            if (digest->groups[i].is_shown && digest->groups[i].writes == writes)
                write_group(&listing, &digest->groups[i]);
        }
        write_rest(page, digest, writes);
    }
    if (digest->races[0]->child_read)
        write_child(&listing, digest->races[0]->child_read);
    map_free(&listing.stacks);
}
