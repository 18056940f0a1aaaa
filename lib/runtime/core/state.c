#include "runtime/core/state.h"

WRITTEN_AT_START struct runtime runtime;
