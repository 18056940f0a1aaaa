#include "probe.h"

static char probe_object[PROBE_OBJECT_SIZE];
static const char *const relocated_constant[] = {probe_object};

int main(int argc, char **argv)
{
    (void)argc;
    return probe_contract(argv, probe_object, relocated_constant);
}
