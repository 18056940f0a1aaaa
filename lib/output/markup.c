#include "output/markup.h"

void markup_write(FILE *out, const char *lines)
{
    for (; *lines; lines++) {
        switch (*lines) {
        case '&':
            fputs("&amp;", out);
            break;
        case '<':
            fputs("&lt;", out);
            break;
        case '>':
            fputs("&gt;", out);
            break;
        case '"':
            fputs("&quot;", out);
            break;
        default:
            fputc(*lines, out);
        }
    }
}
