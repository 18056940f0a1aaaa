/* What would make a write sound. */
#ifndef ENVRACE_AUDIT_ADVICE_H
#define ENVRACE_AUDIT_ADVICE_H

#include "audit/places.h"

/* For PLACE, of whose writes SHOWN is one that was not alone. */
const char *audit_advise(struct project *project, const struct place *place,
                         const struct access *shown);

#endif
