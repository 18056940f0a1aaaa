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

static bool find_static(Dwarf_Die *parent, struct static_search *search, unsigned depth)
{
    Dwarf_Die die;
    if (depth > DEBUG_MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return false;
    do {
        if (dwarf_tag(&die) == DW_TAG_variable && is_located_at(&die, search->address)) {
            search->found = die;
            return true;
        }
        if (may_hold_static(&die, search) && find_static(&die, search, depth + 1))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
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
    return end <= start || memmem(start, (size_t)(end - start), location, sizeof location);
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
        if (find_static(&contents, &search, 0))
            return type_name(info, search.found);
    }
    return NULL;
}
