#include "output/page.h"

#include <sys/ioctl.h>

enum {
    USUAL_WIDTH = 100,
    LEAST_WIDTH = 40,
    MOST_NAMES = 3
};

/* COLUMNS comes before the terminal's own width, as POSIX has it. */
static size_t width_of(FILE *out)
{
    const char *columns = getenv("COLUMNS");
    long asked = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize terminal;
    if (asked <= 0 && ioctl(fileno(out), TIOCGWINSZ, &terminal) == 0)
        asked = terminal.ws_col;
    return asked <= 0 ? USUAL_WIDTH : asked < LEAST_WIDTH ? LEAST_WIDTH : (size_t)asked;
}

struct text_page page_open(FILE *out, struct labels *labels)
{
    return (struct text_page){out, labels, labels->options->color, width_of(out), 0};
}

struct text_page page_begin_capture(struct page_capture *capture, struct labels *labels)
{
    *capture = (struct page_capture){0};
    return (struct text_page){open_memstream(&capture->text, &capture->size), labels, false,
                              INT32_MAX, 0};
}

const char *page_end_capture(struct page_capture *capture, struct text_page *page)
{
    fclose(page->out);
    const char *kept = arena_text(&page->labels->arena, capture->text);
    free(capture->text);
    return kept ? kept : "";
}

size_t page_limit(const struct text_page *page, size_t usual)
{
    return page->labels->options->verbose ? SIZE_MAX : usual;
}

void page_put(struct text_page *page, const char *style, const char *text)
{
    text = inert_line(&page->labels->arena, text);
    if (page->color && style && *text)
        fprintf(page->out, "\033[%sm%s\033[0m", style, text);
    else
        fputs(text, page->out);
    page->column += inert_width(text);
}

void page_pad(struct text_page *page, size_t column)
{
    for (; page->column < column; page->column++)
        fputc(' ', page->out);
}

void page_end_line(struct text_page *page)
{
    fputc('\n', page->out);
    page->column = 0;
}

/* How many bytes of TEXT go on a line with ROOM characters left; 0 if its first word does not. */
static size_t fitting_length(const char *text, size_t room)
{
    size_t word = 0, phrase = 0, width = 0, at = 0;
    for (; text[at] && width <= room; at++) {
        if (text[at] == ' ' && at && text[at - 1] != ' ') {
            word = at;
            phrase = text[at + 1] == ' ' ? at : phrase;
        }
        width += ((unsigned char)text[at] & 0xc0) != 0x80;
    }
    return width <= room ? at : phrase ? phrase : word;
}

void page_flow(struct text_page *page, const char *style, const char *text, const char *margin)
{
    struct arena *arena = &page->labels->arena;
    text = inert_line(arena, text);
    while (*text) {
        size_t length =
            fitting_length(text, page->width > page->column ? page->width - page->column : 0);
        if (!length && page->column <= strlen(margin)) {
            length = strspn(text, " ");
            length += strcspn(text + length, " ");
        }
        /* Each piece is made inert again, since it may now start a line. */
        page_put(page, style, arena_format(arena, "%.*s", (int)length, text));
        text += length + strspn(text + length, " ");
        if (*text) {
            page_end_line(page);
            page_put(page, NULL, margin);
        }
    }
}

void page_put_some(struct text_page *page, const struct texts *names, const char *margin)
{
    if (page->labels->options->verbose) {
        page_put(page, NULL, ": ");
        page_flow(page, NULL, labels_list(page->labels, names, SIZE_MAX), margin);
        return;
    }
    size_t named = 0;
    for (; named < names->count && named < MOST_NAMES; named++) {
        const char *name = inert_line(&page->labels->arena, names->items[named]);
        size_t rest = named + 1 < names->count ? strlen(", ...") : 0;
        if (page->column + strlen(": ") + inert_width(name) + rest > page->width)
            break;
        page_put(page, NULL, named ? ", " : ": ");
        page_put(page, NULL, name);
    }
    page_put(page, NULL, named && named < names->count ? ", ..." : "");
}
