#include "report/programs.h"

#include "analysis/model/model.h"
#include "report/texts.h"

enum {
    CARGO_HASH_DIGITS = 16
};

const char *programs_name(struct arena *arena, const char *path)
{
    const char *base = path_base(path), *hyphen = strrchr(base, '-');
    bool has_hash = hyphen && strlen(hyphen + 1) == CARGO_HASH_DIGITS &&
                    strspn(hyphen + 1, "0123456789abcdef") == CARGO_HASH_DIGITS;
    return arena_format(arena, "%.*s", (int)(has_hash ? (size_t)(hyphen - base) : strlen(base)),
                        base);
}

const char *programs_title(struct arena *arena, const char *name, const char *package)
{
    return !package || strcmp(package, name) == 0 ? name
                                                  : arena_format(arena, "%s of %s", name, package);
}

const char *programs_package(const struct image *image)
{
    const struct record_head *record = image_test_binary(image);
    const char *package = record ? test_binary_package((const void *)record) : "";
    return *package ? package : NULL;
}

static bool is_listed(const struct report *report, const char *path)
{
    VEC_EACH (program, report->programs) {
        if (strcmp(program->path, path) == 0)
            return true;
    }
    return false;
}

static void take_selection(struct report_program *program, const struct image *image)
{
    const struct record_head *record = image_test_binary(image);
    program->package = program->package ? program->package : programs_package(image);
    if (!record) {
        /* A version 1 trace does not tell. */
        program->filtered |= (image->host & HOST_LIBTEST) && !program->ran_every_test;
    } else if (!(image->host & HOST_NEXTEST)) {
        /* nextest gives each process one test, and keeps its own filters to itself. */
        program->ran_every_test |= !(record->flags & TEST_BINARY_FILTERED) && image->exit;
        program->filtered = !program->ran_every_test;
    }
}

static void take_neighbours(struct arena *arena, struct report_program *program,
                            const struct image *image)
{
    if (image->host & HOST_NEXTEST || image->tests.count <= program->neighbours.count)
        return;
    text_list tests = {0};
    VEC_EACH (test, image->tests)
        VEC_PUSH(tests, (*test)->name);
    program->neighbours = describe_texts(arena, &tests);
}

/* The tests of all of a program's images are sorted at once, as there may be an image for each. */
static void take_images(struct report *report, struct report_program *program,
                        const struct model *model)
{
    text_list tests = {0};
    for (size_t i = 0; i < program->tests.count; i++)
        VEC_PUSH(tests, program->tests.items[i]);
    VEC_EACH (image, model->images) {
        if (strcmp((*image)->executable, program->path) != 0 || (*image)->superseded)
            continue;
        take_selection(program, *image);
        take_neighbours(&report->arena, program, *image);
        VEC_EACH (test, (*image)->tests)
            VEC_PUSH(tests, (*test)->name);
    }
    program->tests = describe_texts(&report->arena, &tests);
}

void programs_describe(struct report *report, const struct model *model)
{
    VEC_EACH (image, model->images) {
        const char *path = (*image)->executable;
        if (((*image)->threaded || (*image)->tests.count) && !is_listed(report, path))
            VEC_PUSH(
                report->programs,
                (struct report_program){.path = path, .name = programs_name(&report->arena, path)});
    }
    VEC_EACH (program, report->programs)
        take_images(report, program, model);
}
