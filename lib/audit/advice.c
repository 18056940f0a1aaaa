#include "audit/advice.h"

#include "audit/company.h"
#include "audit/origin.h"

/* Advice is an example, so a few of a place's writes, and of the reads after each, will do. */
enum {
    WRITES_FOLLOWED = 16,
    READS_FOLLOWED = 16
};

/* Who a written value is for. */
struct uses {
    const struct frame *reader;
    bool has_child;
};

static bool is_same_party(const struct access *one, const struct access *other)
{
    return one->test == other->test;
}

static bool has_child_between(const struct access *write, uint32_t until)
{
    VEC_EACH (access, write->thread->image->wide_accesses) {
        if ((*access)->kind == ACCESS_KIND_CHILD && (*access)->seq > write->seq &&
            (*access)->seq < until && is_same_party(*access, write))
            return true;
    }
    return false;
}

static void follow(const struct access *write, struct uses *uses)
{
    const struct resource *variable = image_resource(write->thread->image, write->name);
    const struct access *reads[READS_FOLLOWED];
    size_t count = 0;
    uint32_t until = UINT32_MAX;
    for (size_t i = 0; variable && i < variable->accesses.count && until == UINT32_MAX; i++) {
        const struct access *access = variable->accesses.items[i];
        if (access->seq <= write->seq || !is_same_party(access, write))
            continue;
        if (access->kind == ACCESS_KIND_WRITE)
            until = access->seq;
        else if (count < READS_FOLLOWED)
            reads[count++] = access;
    }
    uses->has_child |= has_child_between(write, until);
    const struct frame *own = stack_users_line(stack_of_access(write));
    for (size_t i = 0; i < count && !uses->reader; i++) {
        const struct frame *reader = stack_users_line(stack_of_access(reads[i]));
        /* A guard reads the variable only to put it back. */
        if (reader && reader->function && !(reads[i]->flags & ACCESS_IN_LIBC) &&
            !(own && own->function && strcmp(own->function, reader->function) == 0))
            uses->reader = reader;
    }
}

/* The line on the way to START that lies in a function which is also on the way to WRITE. */
static const struct frame *line_to_precede(struct stack start, struct stack write)
{
    for (size_t s = 0; s < start.depth; s++) {
        const struct frame *frame = &start.frames[s];
        for (size_t w = 0; w < write.depth && frame_is_users_line(frame) && frame->function; w++) {
            if (write.frames[w].function && strcmp(write.frames[w].function, frame->function) == 0)
                return frame;
        }
    }
    return stack_users_line(start);
}

static const char *advise_move(struct project *project, const struct origin *origin)
{
    const struct thread *first = company_first_thread(origin->write);
    struct stack start = first ? stack_of_start(first) : (struct stack){0};
    if (stack_find(start, "tokio::runtime::") && stack_find(start, "::Builder") &&
        (stack_find(origin->stack, "tokio::runtime::") || origin->write->thread->start))
        return "move it out of the async code, to before the runtime is built: #[tokio::main] "
               "starts its threads ahead of main's first line, so set it in a plain `fn main` that "
               "then calls the async one";
    struct source_line line = project_line_of(project, line_to_precede(start, origin->stack));
    if (line.path)
        return arena_format(project->arena, "move it above %s, which starts the first thread",
                            source_line_text(project->arena, &line));
    return "set it before the first thread starts; if a library starts that one as it is loaded, "
           "export it before the program runs";
}

const char *audit_advise(struct project *project, const struct place *place,
                         const struct access *shown)
{
    struct arena *arena = project->arena;
    struct uses uses = {0};
    for (size_t i = 0; i < place->writes.count && i < WRITES_FOLLOWED; i++)
        follow(place->writes.items[i].access, &uses);
    struct origin origin = origin_of(shown);
    bool is_rust = origin.is_in_std || place->source;

    const char *pass = "pass the value in to the code that needs it";
    if (uses.reader) {
        struct source_line line = project_line_of(project, uses.reader);
        pass = arena_format(arena, "pass the value in to %s, which reads it at %s",
                            labels_short_function(&project->labels, line.function),
                            source_line_text(arena, &line));
    }
    if (uses.has_child) {
        const char *give = is_rust
                               ? "give the value to the child with Command::env"
                               : "give the value to the child in posix_spawn's or execve's list";
        pass = uses.reader ? arena_format(arena, "%s, and %s", pass, give) : give;
    }
    if (!shown->test)
        return arena_format(arena, "%s; or %s", advise_move(project, &origin), pass);
    if (uses.reader || uses.has_child || !is_rust)
        return pass;
    return arena_format(arena,
                        "%s, so that no test has to set it or put it back; one value for all tests "
                        "can go under [env] in .cargo/config.toml",
                        pass);
}
