/* Whether a write had the process to itself, and if not, who else was there. */
#ifndef ENVRACE_AUDIT_COMPANY_H
#define ENVRACE_AUDIT_COMPANY_H

#include "audit/places.h"

/* Only by proof. */
bool company_is_absent(const struct access *write);

/* Why RECORDING may lack writes that were not alone, or NULL. */
const char *company_may_be_lost(const struct recording *recording);

/* Fill SITE's threads and evidence for WRITE, which is not known to have been alone. */
void company_describe(struct project *project, const struct access *write, struct audit_site *site);

/* The first that the main thread started of those alive at WRITE, its own included; or NULL. */
const struct thread *company_first_thread(const struct access *write);

#endif
