/* Mach-O files: names from their symbol tables, lines from atos. */
#include <dlfcn.h>
#include <mach-o/dyld.h>

#include "symbols/atos.h"
#include "symbols/macho.h"

struct object {
    const char *path;
    struct macho *macho; /* NULL for a library of the shared cache, which has no file */
    uintptr_t slide;     /* of that library in this process */
    bool atos_tried;
    struct atos *atos;
};

static bool find_loaded(const struct module_identity *module, uintptr_t *slide)
{
    for (uint32_t i = 0; i < _dyld_image_count(); i++) {
        if (macho_image_matches(_dyld_get_image_header(i), module)) {
            *slide = (uintptr_t)_dyld_get_image_vmaddr_slide(i);
            return true;
        }
    }
    return false;
}

struct object *object_open(const struct module_identity *module, struct symbol_table *table,
                           struct error *error)
{
    if (!(module->flags & MODULE_MACH_O)) {
        error_set(error, "was recorded on Linux and cannot be read on macOS");
        return NULL;
    }
    uintptr_t slide = 0;
    struct macho *macho = macho_open(module, table, error);
    if (!macho && !find_loaded(module, &slide))
        return NULL;
    struct object *object = must_allocate(1, sizeof *object);
    *object = (struct object){.path = module->path, .macho = macho, .slide = slide};
    return object;
}

void object_close(struct object *object)
{
    atos_stop(object->atos);
    macho_close(object->macho);
    free(object);
}

/* Only atos could tell, and it is too slow to ask. */
bool object_has_lines(struct object *object)
{
    (void)object;
    return false;
}

void object_frames(struct object *object, uint64_t address, struct source_frames *frames)
{
    if (!object->macho) {
        Dl_info found;
        if (dladdr((void *)(uintptr_t)(address + object->slide), &found) && found.dli_sname)
            VEC_PUSH(frames->list, (struct source_frame){.linkage_name = found.dli_sname});
        return;
    }
    if (!object->atos_tried)
        object->atos = atos_start("/usr/bin/atos", object->path, macho_architecture(object->macho));
    object->atos_tried = true;
    if (object->atos)
        atos_frames(object->atos, address, frames);
}

/* atos knows no types. */
const char *object_static_type(struct object *object, uint64_t address, const char *name)
{
    (void)object;
    (void)address;
    (void)name;
    return NULL;
}

bool object_code(struct object *object, struct machine_code *code)
{
    if (object->macho)
        macho_code(object->macho, code);
    return object->macho;
}

const char *object_frame_owner(struct object *object, uint64_t address)
{
    (void)object;
    (void)address;
    return NULL;
}
