/* Lines for a terminal: inert, coloured and no wider than it. */
#ifndef ENVRACE_OUTPUT_PAGE_H
#define ENVRACE_OUTPUT_PAGE_H

#include "output/standing.h"

#define BOLD "1"
#define DIM "2"
#define RED "1;31"
#define GREEN "32"
#define YELLOW "33"
#define CYAN "36"

struct text_page {
    FILE *out;
    struct labels *labels;
    bool color;
    size_t width;
    size_t column; /* of the line that is being written */
};

struct text_page page_open(FILE *out, struct labels *labels);

struct page_capture {
    char *text;
    size_t size;
};

/* A page in memory, with no colour and no wrapping; its stream is NULL if there is no room. At its
 * end its text goes to the labels' arena. */
struct text_page page_begin_capture(struct page_capture *capture, struct labels *labels);
const char *page_end_capture(struct page_capture *capture, struct text_page *page);

/* USUAL, or no limit under --verbose. */
size_t page_limit(const struct text_page *page, size_t usual);

/* Add TEXT to the line, whole. Every string from the model passes through here. STYLE may be NULL.
 */
void page_put(struct text_page *page, const char *style, const char *text);

/* Add spaces up to COLUMN. */
void page_pad(struct text_page *page, size_t column);

/* Add TEXT, going on after MARGIN in a new line wherever it would pass the page's width. It breaks
 * at two spaces rather than at one, and never inside a word. */
void page_flow(struct text_page *page, const char *style, const char *text, const char *margin);

/* Add ": a, b, ...", with as many of NAMES as fit in the line; under --verbose all, in lines that
 * begin with MARGIN. */
void page_put_some(struct text_page *page, const struct texts *names, const char *margin);

void page_end_line(struct text_page *page);

#endif
