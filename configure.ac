AC_PREREQ([2.69])
AC_INIT([envrace], [m4_esyscmd_s([cat VERSION])])
AC_CONFIG_SRCDIR([include/envrace.h])

AC_PROG_CC

m4_define([envrace_missing], [AC_MSG_ERROR([$1 is missing; "make deps all" installs it])])

AC_CHECK_HEADER([stdatomic.h], [], [AC_MSG_ERROR([a C11 compiler is needed])])

dnl Only the tools link these; the preloaded library needs nothing but libc.
user_CPPFLAGS=$CPPFLAGS
user_LIBS=$LIBS
AS_IF([test "$(uname -s)" = Darwin], [
    brew=$(brew --prefix 2>/dev/null || echo /usr/local)
    DEPS_CPPFLAGS="-isystem $brew/include"
    CPPFLAGS="$CPPFLAGS $DEPS_CPPFLAGS"
    LIBS="-L$brew/lib $LIBS"
], [
    AC_CHECK_HEADER([elfutils/libdwfl.h], [], [envrace_missing([libdw's header])])
    AC_SEARCH_LIBS([elf_begin], [elf], [], [envrace_missing([libelf])])
    AC_SEARCH_LIBS([dwfl_begin], [dw], [], [envrace_missing([libdw])])
    AS_IF([test -d /usr/include/libiberty], [DEPS_CPPFLAGS="-isystem /usr/include/libiberty"])
    CPPFLAGS="$CPPFLAGS $DEPS_CPPFLAGS"
    AC_CHECK_HEADER([demangle.h], [], [envrace_missing([libiberty's header])])
    AC_SEARCH_LIBS([rust_demangle], [iberty], [], [envrace_missing([libiberty])])
])
AC_CHECK_HEADER([jansson.h], [], [envrace_missing([jansson's header])])
AC_SEARCH_LIBS([json_dumpf], [jansson], [], [envrace_missing([jansson])])
AC_SUBST([DEPS_CPPFLAGS])
AC_SUBST([DEPS_LIBS], [$LIBS])
CPPFLAGS=$user_CPPFLAGS
LIBS=$user_LIBS

AC_CONFIG_FILES([config.mk:packaging/config.mk.in])
AC_CONFIG_COMMANDS([Makefile],
    [test -f configure.ac || echo "include $srcdir/Makefile" >Makefile])
AC_OUTPUT
