/* Which call of a script's lies behind a read in Node, whose stacks show only native frames. */
#ifndef ENVRACE_ANALYSIS_HOSTS_NODE_API_H
#define ENVRACE_ANALYSIS_HOSTS_NODE_API_H

#include "analysis/model/model.h"

/* Such as "dns.lookup". NULL outside Node, and where the frames do not tell. */
const char *node_api_of(const struct access *read);

#endif
