#include "analysis/model/script_lines.h"

static bool is_users_script(const char *file)
{
    static const char *const libraries[] = {"<frozen ", "/lib/python3", "/lib64/python3",
                                            "/site-packages/", "/dist-packages/"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        if (strstr(file, libraries[i]))
            return false;
    }
    return true;
}

void script_lines_note(struct model *model, const struct record_script_line *line)
{
    struct frame frame = {.function = script_function(line),
                          .file = script_file(line),
                          .line = (unsigned)line->line,
                          .is_user = is_users_script(script_file(line))};
    *map_place(&model->script_frames, &line->address, sizeof line->address) =
        arena_copy(&model->arena, &frame, 1, sizeof frame);
}

const struct frame *script_lines_frame(const struct model *model, uint64_t address)
{
    return address & SCRIPT_ADDRESS_BIT ? map_get(&model->script_frames, &address, sizeof address)
                                        : NULL;
}
