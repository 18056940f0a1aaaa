/* The crate in whose style the user has asked for the patch. */
#ifndef ENVRACE_PATCH_STYLE_H
#define ENVRACE_PATCH_STYLE_H

enum patch_style {
    PATCH_WITH_ANY,
    PATCH_WITH_SERIAL_TEST,
    PATCH_WITH_TEMP_ENV
};

#define SERIAL_TEST_PACKAGE "serial_test"
#define TEMP_ENV_PACKAGE "temp-env"

/* What the tests of a package may use. */
enum library {
    LIBRARY_SERIAL_TEST = 1 << 0,
    LIBRARY_TEMP_ENV = 1 << 1,
    LIBRARY_TEMP_ENV_ASYNC = 1 << 2 /* the same, with this feature: */
};

#define TEMP_ENV_ASYNC_FEATURE "async_closure"

#endif
