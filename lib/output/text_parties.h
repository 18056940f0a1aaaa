/* Who writes and who reads in a race, and at which lines. */
#ifndef ENVRACE_OUTPUT_TEXT_PARTIES_H
#define ENVRACE_OUTPUT_TEXT_PARTIES_H

#include "output/digest.h"
#include "output/page.h"

/* Where a line's text begins, after its label. */
#define TEXT_MARGIN "          "

void text_write_parties(struct text_page *page, const struct digest *digest);

#endif
