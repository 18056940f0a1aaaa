/* Making the model of a run. */
#ifndef ENVRACE_ANALYSIS_MODEL_LOAD_H
#define ENVRACE_ANALYSIS_MODEL_LOAD_H

#include "analysis/model/model.h"

/* Run NUMBER of TRACE, which must outlive it; 0 picks the run that matters most. */
struct model *model_load(struct trace *trace, uint32_t number, struct symbols *symbols,
                         struct error *error);

/* The same from records that are already in memory, which must outlive it. */
struct model *model_build(const struct run_summary *run, const struct run_records *records,
                          struct symbols *symbols);
void model_free(struct model *model);

#endif
