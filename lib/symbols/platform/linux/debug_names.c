/* Names that DWARF spreads over several entries: functions with their scopes, and statics' types.
 */
#include "debug_info.h"

#include <dwarf.h>
#include <string.h>

static bool follow(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, name, &attribute), die) != NULL;
}

bool debug_step(Dwarf_Die *die, void **end)
{
    Dwarf_Die next = {0};
    char *after = *end ? (char *)*end + 1 : NULL;
    bool is_known =
        after && dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), after, &next) && next.cu == die->cu;
    int result = is_known ? !*after : dwarf_siblingof(die, &next);
    *end = result > 0 && next.addr && !*(char *)next.addr ? next.addr : NULL;
    if (result == 0)
        *die = next;
    return result == 0;
}

/* Entries lie in the order of the tree, so TARGET is below the last child that is not after it. */
static bool step_towards(Dwarf_Die *die, Dwarf_Off target)
{
    Dwarf_Die next;
    if (dwarf_child(die, die) != 0)
        return false;
    while (dwarf_dieoffset(die) < target && dwarf_siblingof(die, &next) == 0 &&
           dwarf_dieoffset(&next) <= target)
        *die = next;
    return dwarf_dieoffset(die) < target;
}

static const char *scope_name(Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);
    if (name || dwarf_tag(scope) == DW_TAG_lexical_block)
        return name;
    return dwarf_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
}

static bool has_scopes(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

Dwarf_Die debug_unit_contents(struct debug_unit *unit)
{
    Dwarf_Die split = {0};
    if (unit->is_skeleton &&
        dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
        return split;
    return unit->die;
}

const char *debug_qualified_name(struct debug_info *info, Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    Dwarf_Die declaration = *function, scope;
    for (unsigned hops = 0; hops < DEBUG_MAX_DEPTH; hops++) {
        if (!follow(&declaration, DW_AT_abstract_origin) &&
            !follow(&declaration, DW_AT_specification))
            break;
    }
    if (!name || !dwarf_diecu(&declaration, &scope, NULL, NULL) || !has_scopes(&scope))
        return name;

    void **place = map_place(&info->names, &declaration.addr, sizeof declaration.addr);
    if (!*place) {
        const char *prefix = "";
        Dwarf_Off target = dwarf_dieoffset(&declaration);
        for (unsigned depth = 0; depth < DEBUG_MAX_DEPTH && step_towards(&scope, target); depth++) {
            const char *part = scope_name(&scope);
            if (part)
                prefix = arena_format(&info->arena, "%s%s::", prefix, part);
        }
        *place = arena_format(&info->arena, "%s%s", prefix, name);
    }
    return *place;
}

struct static_search {
    uint64_t address;
    const char *name;
    bool is_rust;
    Dwarf_Die found;
};

static bool is_located_at(Dwarf_Die *variable, uint64_t address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
        return false;
    if (steps->atom == DW_OP_addr)
        return steps->number == address;
    Dwarf_Addr value;
    return (steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index) &&
           dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
           dwarf_formaddr(&indexed, &value) == 0 && value == address;
}

static bool may_hold_static(Dwarf_Die *scope, const struct static_search *search)
{
    int tag = dwarf_tag(scope);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
        return !search->is_rust;
    if (tag != DW_TAG_namespace)
        return false;
    /* Symbols spell rustc's "{impl#0}" otherwise, and an unmangled one has no scopes to go by. */
    const char *name = dwarf_diename(scope);
    return !name || name[0] == '{' || !strstr(search->name, "::") || strstr(search->name, name);
}

/* Returns as debug_step() takes it: where PARENT's children end, or NULL. */
static void *find_static(Dwarf_Die *parent, struct static_search *search, unsigned depth)
{
    Dwarf_Die die;
    void *end;
    if (depth > DEBUG_MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return NULL;
    do {
        if (dwarf_tag(&die) == DW_TAG_variable && is_located_at(&die, search->address))
            search->found = die;
        end = may_hold_static(&die, search) ? find_static(&die, search, depth + 1) : NULL;
    } while (!search->found.addr && debug_step(&die, &end));
    return end;
}

/* Most bytes of DWARF are small numbers, so memchr for the largest far outruns memmem. */
static bool holds_bytes(const char *text, size_t size, const unsigned char *bytes, size_t count)
{
    size_t rare = 0;
    for (size_t i = 1; i < count; i++)
        rare = bytes[i] > bytes[rare] ? i : rare;
    for (size_t at = 0; at + count <= size; at++) {
        const char *found = memchr(text + at + rare, bytes[rare], size - count - at + 1);
        if (!found)
            return false;
        at = (size_t)(found - text) - rare;
        if (memcmp(text + at, bytes, count) == 0)
            return true;
    }
    return false;
}

/* Searching a unit's bytes for the location is far cheaper than decoding its entries. */
static bool may_mention(struct debug_info *info, size_t index, uint64_t address)
{
    struct debug_unit *unit = info->units.items[index];
    if (unit->is_skeleton || dwarf_hasattr(&unit->die, DW_AT_addr_base) ||
        index + 1 == info->units.count)
        return true;
    const char *start = unit->die.addr, *end = info->units.items[index + 1]->die.addr;
    unsigned char location[] = {DW_OP_addr, (uint8_t)address, (uint8_t)(address >> 8),
                                (uint8_t)(address >> 16), (uint8_t)(address >> 24)};
    return end <= start || holds_bytes(start, (size_t)(end - start), location, sizeof location);
}

static const char *type_name(struct debug_info *info, Dwarf_Die die)
{
    const char *suffix = "";
    Dwarf_Attribute attribute;
    for (unsigned hops = 0; hops < DEBUG_MAX_DEPTH; hops++) {
        if (!dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die))
            break;
        const char *name = dwarf_diename(&die);
        if (name)
            return arena_format(&info->arena, "%s%s", name, suffix);
        if (dwarf_tag(&die) == DW_TAG_array_type)
            suffix = arena_format(&info->arena, "[]%s", suffix);
        else if (dwarf_tag(&die) == DW_TAG_pointer_type)
            suffix = arena_format(&info->arena, "*%s", suffix);
    }
    return NULL;
}

const char *debug_info_static_type(struct debug_info *info, uint64_t address, const char *name)
{
    struct static_search search = {.address = address, .name = name};
    for (size_t i = 0; i < info->units.count; i++) {
        if (!may_mention(info, i, address))
            continue;
        Dwarf_Die contents = debug_unit_contents(info->units.items[i]);
        search.is_rust = dwarf_srclang(&contents) == DW_LANG_Rust;
        find_static(&contents, &search, 0);
        if (search.found.addr)
            return type_name(info, search.found);
    }
    return NULL;
}
