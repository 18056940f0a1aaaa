/* The names that every stage from the analysis on shares. */
#ifndef ENVRACE_ANALYSIS_KINDS_H
#define ENVRACE_ANALYSIS_KINDS_H

enum race_kind {
    RACE_VALUE,
    RACE_MEMORY,
    RACE_LEAK,
    RACE_INHERIT,
    RACE_CACHED,
    RACE_KINDS
};

enum verdict_kind {
    VERDICT_NONE,
    VERDICT_CONFIRMED,
    VERDICT_GUARDED,
    VERDICT_UNDECIDED,
    VERDICT_UNNOTICED /* only possible reads met the change, and no test failed */
};

/* A failure's proof: runs in the forced order, and controls with the changed values hidden. */
struct trials {
    unsigned forced_runs;
    unsigned forced_failures;
    unsigned control_runs;
    unsigned control_failures;
};

#endif
