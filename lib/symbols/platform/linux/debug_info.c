#include "debug_info.h"

#include <dwarf.h>
#include <string.h>

/* A function, or one inlined call within it. */
struct debug_scope {
    Dwarf_Die die;
    struct debug_scope *caller;
};

struct debug_function {
    struct debug_scope scope;
    bool is_opened;
    struct ranges inlined_calls;
};

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static unsigned number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? (unsigned)value : 0;
}

static void add_ranges(struct ranges *ranges, Dwarf_Die *die, unsigned rank, void *value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start > 1) /* linkers leave discarded code at 0 or 1 */
            ranges_add(ranges, start, end, rank, value);
    }
}

/* The units' own ranges serve, because clang writes no .debug_aranges. */
static void list_units(struct debug_info *info)
{
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(info->dwarf, at, &at, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        struct debug_unit *unit = arena_allocate(&info->arena, 1, sizeof *unit);
        unit->die = die;
        unit->is_skeleton = type == DW_UT_skeleton;
        VEC_PUSH(info->units, unit);
        add_ranges(&info->unit_by_address, &unit->die, 0, unit);
    }
}

struct debug_info *debug_info_open(Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    struct debug_info *info = must_allocate(1, sizeof *info);
    info->dwarf = dwarf;
    list_units(info);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    for (size_t i = 0; i < info->units.count; i++)
        ranges_free(&info->units.items[i]->functions);
    for (size_t i = 0; i < info->opened_functions.count; i++)
        ranges_free(&info->opened_functions.items[i]->inlined_calls);
    VEC_FREE(info->units);
    VEC_FREE(info->opened_functions);
    ranges_free(&info->unit_by_address);
    map_free(&info->paths);
    map_free(&info->names);
    arena_free(&info->arena);
    dwarf_end(info->dwarf);
    free(info);
}

static bool has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* gcc puts lambdas and nested functions inside their function; rustc never does. */
static bool may_hold_functions(int tag, bool is_rust)
{
    if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
        return !is_rust;
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

/* Returns as debug_step() takes it: where PARENT's children end, or NULL. */
static void *index_functions(struct debug_info *info, struct debug_unit *unit, Dwarf_Die *parent,
                             bool is_rust, unsigned depth)
{
    Dwarf_Die die;
    void *end;
    if (depth > DEBUG_MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return NULL;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && has_code(&die)) {
            struct debug_function *function = arena_allocate(&info->arena, 1, sizeof *function);
            function->scope.die = die;
            add_ranges(&unit->functions, &die, depth, function);
        }
        end = may_hold_functions(tag, is_rust)
                  ? index_functions(info, unit, &die, is_rust, depth + 1)
                  : NULL;
    } while (debug_step(&die, &end));
    return end;
}

static void index_inlined_calls(struct debug_info *info, struct debug_function *function,
                                Dwarf_Die *parent, struct debug_scope *caller, unsigned depth)
{
    Dwarf_Die die;
    if (depth > DEBUG_MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine) {
            struct debug_scope *call = arena_allocate(&info->arena, 1, sizeof *call);
            *call = (struct debug_scope){die, caller};
            add_ranges(&function->inlined_calls, &die, depth, call);
            index_inlined_calls(info, function, &die, call, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            index_inlined_calls(info, function, &die, caller, depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static struct debug_scope *innermost_scope(struct debug_info *info, struct debug_unit *unit,
                                           uint64_t address)
{
    if (!unit->is_indexed) {
        Dwarf_Die contents = debug_unit_contents(unit);
        index_functions(info, unit, &contents, dwarf_srclang(&contents) == DW_LANG_Rust, 0);
        unit->is_indexed = true;
    }
    const struct range *found = ranges_find(&unit->functions, address);
    if (!found)
        return NULL;
    struct debug_function *function = found->value;
    if (!function->is_opened) {
        index_inlined_calls(info, function, &function->scope.die, &function->scope, 0);
        function->is_opened = true;
        VEC_PUSH(info->opened_functions, function);
    }
    found = ranges_find(&function->inlined_calls, address);
    return found ? found->value : &function->scope;
}

/* Drops "./" and "name/../" in place, so that one file has one spelling. */
static void tidy_path(char *path)
{
    char *root = path + (path[0] == '/');
    char *to = root;
    for (const char *from = root; *from;) {
        size_t length = strcspn(from, "/");
        size_t step = length + (from[length] == '/');
        if (starts_with(from, "../") && to > root) {
            for (to--; to > root && to[-1] != '/';)
                to--;
        } else if (starts_with(from, "../")) {
            root = to = (char *)memmove(to, from, step) + step;
        } else if (length && !starts_with(from, "./")) {
            to = (char *)memmove(to, from, step) + step;
        }
        from += step;
    }
    *to = '\0';
}

static const char *absolute_path(struct debug_info *info, struct debug_unit *unit, const char *file)
{
    if (!file)
        return NULL;
    const void *key[] = {unit, file};
    void **place = map_place(&info->paths, key, sizeof key);
    if (!*place) {
        /* libdw has already joined a relative folder to the files that lie directly in it. */
        const char *folder = text_attribute(&unit->die, DW_AT_comp_dir);
        bool is_whole = file[0] == '/' || !folder || !folder[0] ||
                        (folder[0] != '/' && starts_with(file, folder));
        *place = is_whole ? arena_text(&info->arena, file)
                          : arena_format(&info->arena, "%s/%s", folder, file);
        tidy_path(*place);
    }
    return *place;
}

static struct source_frame position_at(struct debug_info *info, struct debug_unit *unit,
                                       uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line, column;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0)
        return (struct source_frame){0};
    return (struct source_frame){.file = absolute_path(info, unit, dwarf_linesrc(row, NULL, NULL)),
                                 .line = (unsigned)line,
                                 .column = (unsigned)column};
}

static struct source_frame position_of_call(struct debug_info *info, struct debug_unit *unit,
                                            Dwarf_Die *call)
{
    Dwarf_Files *files;
    const char *file = NULL;
    if (dwarf_hasattr(call, DW_AT_call_file) && dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        file = dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
    return (struct source_frame){.file = absolute_path(info, unit, file),
                                 .line = number_attribute(call, DW_AT_call_line),
                                 .column = number_attribute(call, DW_AT_call_column)};
}

static void name_frame(struct debug_info *info, Dwarf_Die *die, struct source_frame *frame)
{
    const char *linkage_name = text_attribute(die, DW_AT_linkage_name);
    if (!linkage_name)
        linkage_name = text_attribute(die, DW_AT_MIPS_linkage_name);
    if (linkage_name && (starts_with(linkage_name, "_Z") || starts_with(linkage_name, "_R")))
        frame->linkage_name = linkage_name;
    else
        frame->name = debug_qualified_name(info, die);
}

void debug_info_frames(struct debug_info *info, uint64_t address, struct source_frames *frames)
{
    const struct range *found = ranges_find(&info->unit_by_address, address);
    if (!found)
        return;
    struct debug_unit *unit = found->value;
    struct source_frame frame = position_at(info, unit, address);
    struct debug_scope *scope = innermost_scope(info, unit, address);
    for (; scope && scope->caller; scope = scope->caller) {
        name_frame(info, &scope->die, &frame);
        VEC_PUSH(frames->list, frame);
        frame = position_of_call(info, unit, &scope->die);
    }
    if (scope)
        name_frame(info, &scope->die, &frame);
    VEC_PUSH(frames->list, frame);
}

static bool is_buffer(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (!dwarf_hasattr(variable, DW_AT_location) ||
        !dwarf_formref_die(dwarf_attr_integrate(variable, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0)
        return false;
    int tag = dwarf_tag(&type);
    return tag == DW_TAG_array_type || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
           tag == DW_TAG_union_type;
}

static bool declares_buffer(Dwarf_Die *scope, uint64_t address, unsigned depth)
{
    Dwarf_Die die;
    if (depth > DEBUG_MAX_DEPTH || dwarf_child(scope, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable
                ? is_buffer(&die)
                : tag == DW_TAG_lexical_block && dwarf_haspc(&die, address) > 0 &&
                      declares_buffer(&die, address, depth + 1))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

const char *debug_info_frame_owner(struct debug_info *info, uint64_t address)
{
    const struct range *found = ranges_find(&info->unit_by_address, address);
    struct debug_scope *owner = NULL;
    for (struct debug_scope *scope = found ? innermost_scope(info, found->value, address) : NULL;
         scope; scope = scope->caller)
        owner = declares_buffer(&scope->die, address, 0) ? scope : owner;
    struct source_frame frame = {0};
    if (owner && owner->caller)
        name_frame(info, &owner->die, &frame);
    return frame.linkage_name ? frame.linkage_name : frame.name;
}
