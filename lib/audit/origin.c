#include "audit/origin.h"

#include "analysis/hosts/rust_frames.h"
#include "report/findings/finding.h"

bool image_is_build_script(const struct image *image)
{
    return image_is_tool(image) &&
           text_is_one_of(path_base(image->executable), "build-script-* build_script_*");
}

static bool removes(const struct access *write)
{
    return write->op == OP_UNSETENV || write->op == OP_CLEARENV;
}

struct origin origin_of(const struct access *write)
{
    struct origin origin = {.write = write, .stack = stack_of_access(write)};
    for (size_t i = 0; i < origin.stack.depth && !origin.caller; i++) {
        const struct frame *frame = &origin.stack.frames[i];
        if (frame->is_user)
            origin.caller = frame;
        else if (frame->function && rust_is_standard(frame->function))
            origin.is_in_std |= i == 0 && strstr(frame->function, "std::");
        else if (frame->function)
            origin.through = frame->function;
        else if (frame->module && !origin.through)
            origin.through = path_base(frame->module);
    }
    origin.line = stack_users_line(origin.stack);
    if (!origin.caller)
        origin.line = stack_users_line(stack_of_start(write->thread));
    struct touch touch = touch_of_access(write);
    origin.call = origin.through      ? origin.through
                  : !origin.is_in_std ? describe_touch(NULL, &touch, false, false).op
                  : removes(write)    ? "remove_var"
                                      : "set_var";
    return origin;
}

bool origin_fits(const struct origin *origin, const struct rust_call *call)
{
    if (call->crate)
        return stack_find(origin->stack, call->crate) && origin->through;
    return !origin->through &&
           (call->effect == CALL_DOES_EITHER ||
            (call->effect == CALL_REMOVES) == removes(origin->write)) &&
           (!call->variable || strcmp(call->variable, origin->write->name) == 0);
}

static unsigned distance(unsigned one, unsigned other)
{
    return one > other ? one - other : other - one;
}

const struct rust_call *origin_call_at(const struct origin *origin, const rust_call_list *calls,
                                       const struct source_line *place)
{
    const struct rust_call *best = NULL;
    VEC_EACH (each, *calls) {
        const struct rust_call *call = *each;
        if (call->line > place->line || call->last_line < place->line || !origin_fits(origin, call))
            continue;
        /* The calls are in the order of the text, so a later one lies within an earlier. */
        if (!best || best->line < call->line ||
            distance(call->column, place->column) < distance(best->column, place->column))
            best = call;
    }
    return best;
}

/* rustdoc names the function around an example after its file and line, unless it merges them. */
static const char *example_function(const struct origin *origin)
{
    const char *function = stack_find(origin->stack, "::_doctest_main_");
    return function ? strstr(function, "::_doctest_main_") : NULL;
}

static bool names_example(const char *function, const struct rust_call *call)
{
    char *ending = must_format("_%s_%u_", path_base(call->path), call->doctest_line);
    for (char *at = ending; (at = strpbrk(at, ".- "));)
        *at = '_';
    bool found = strstr(function, ending);
    free(ending);
    return found;
}

bool origin_may_be(const struct origin *origin, const struct rust_call *call)
{
    const struct image *image = origin->write->thread->image;
    const char *function = origin->caller ? origin->caller->function : NULL;
    bool is_doctest = is_doctest_binary(image->executable);
    if (image_is_build_script(image) != (strcmp(path_base(call->path), "build.rs") == 0))
        return false;
    /* Without names, a dependency's frames cannot be told from the user's. */
    if (!(call->crate && origin->caller && !function) && !origin_fits(origin, call))
        return false;
    if (!is_doctest || !function)
        return is_doctest || !call->doctest_line;
    function += *function == '<';
    if (!starts_with(function, "rust_out::") && !starts_with(function, "doctest_bundle"))
        return !call->doctest_line;
    const char *example = example_function(origin);
    return call->macro_is_in_example ||
           (call->doctest_line && (!example || names_example(example, call)));
}

bool origin_is_shown_by(const struct origin *origin, const struct rust_call *call)
{
    return (call->variable && strcmp(call->variable, origin->write->name) == 0) ||
           (call->doctest_line && origin->caller && origin->caller->function);
}
