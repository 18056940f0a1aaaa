#include "symbols/machine_code.h"

static const struct search {
    enum cpu_kind cpu;
    void (*find_uses)(struct code code, uint64_t target, address_list *found);
    void (*find_system_calls)(struct code code, bool is_linux, address_list *found);
} searches[] = {
    {CPU_X86_64, x86_64_find_uses, x86_64_find_system_calls},
    {CPU_AARCH64, aarch64_find_uses, aarch64_find_system_calls},
};

static void find_environ(const struct search *search, const struct machine_code *code,
                         address_list *found)
{
    size_t before = found->count;
    VEC_EACH (section, code->sections) {
        VEC_EACH (target, code->ways_to_environ)
            search->find_uses(*section, *target, found);
    }
    if (found->count == before)
        VEC_PUSH(*found, 0);
}

bool machine_code_find(const struct machine_code *code, enum bypass kind, address_list *found)
{
    if (kind == BYPASS_ENVIRON && !code->names_environ)
        return true;
    for (const struct search *search = searches; search < searches + COUNT_OF(searches); search++) {
        if (search->cpu != code->cpu)
            continue;
        if (kind == BYPASS_ENVIRON)
            find_environ(search, code, found);
        for (size_t i = 0; kind == BYPASS_SYSTEM_CALL && i < code->sections.count; i++)
            search->find_system_calls(code->sections.items[i], code->is_linux, found);
        return true;
    }
    return false;
}

void machine_code_free(struct machine_code *code)
{
    VEC_FREE(code->sections);
    VEC_FREE(code->ways_to_environ);
}
