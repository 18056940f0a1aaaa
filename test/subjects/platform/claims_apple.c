/* Linked into a copy of the library, whose traces are then analysed by the rules for macOS. */
#include "runtime/platform/platform.h"

void describe_truly(struct record_image *image) __asm__("__real_platform_describe");
void describe_as_apple(struct record_image *image) __asm__("__wrap_platform_describe");

void describe_as_apple(struct record_image *image)
{
    describe_truly(image);
    image->libc = LIBC_APPLE;
}
