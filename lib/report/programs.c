#include "report/programs.h"

#include "report/finding.h"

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

const struct report_program *programs_find(const struct report *report, const char *path)
{
    VEC_EACH (program, report->programs) {
        if (strcmp(program->path, path) == 0)
            return program;
    }
    return NULL;
}

const char *programs_title(struct report *report, const char *path)
{
    const struct report_program *program = programs_find(report, path);
    if (!program)
        return programs_name(&report->arena, path);
    if (!program->package || strcmp(program->package, program->name) == 0)
        return program->name;
    return arena_format(&report->arena, "%s of %s", program->name, program->package);
}

static void take_selection(struct report_program *program, const struct image *image)
{
    for (size_t i = 0; i < image->record_count; i++) {
        if (image->records[i]->type != RECORD_TEST_BINARY)
            continue;
        const char *package = test_binary_package((const void *)image->records[i]);
        program->package = *package ? package : program->package;
        /* nextest gives each process one test, and keeps its own filters to itself. */
        if (image->host & HOST_NEXTEST)
            return;
        program->ran_every_test |=
            !(image->records[i]->flags & TEST_BINARY_FILTERED) && image->exit;
        program->filtered = !program->ran_every_test;
        return;
    }
    /* A version 1 trace does not tell. */
    program->filtered |= image_is_libtest(image) && !program->ran_every_test;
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
        VEC_EACH (test, (*image)->tests)
            VEC_PUSH(tests, (*test)->name);
    }
    program->tests = describe_texts(&report->arena, &tests);
}

void programs_describe(struct report *report, const struct model *model)
{
    VEC_EACH (image, model->images) {
        const char *path = (*image)->executable;
        if (((*image)->threaded || (*image)->tests.count) && !programs_find(report, path))
            VEC_PUSH(
                report->programs,
                (struct report_program){.path = path, .name = programs_name(&report->arena, path)});
    }
    VEC_EACH (program, report->programs)
        take_images(report, program, model);
}
