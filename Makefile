# Works as it is; ./configure only writes config.mk, which overrides the defaults below.
#
#   make deps      install what is missing     make check     run the tests (TESTS='word ...')
#   make           build into $(BUILD)         make lint      formatters, analysers, warnings
#   make demo      find a race in an example   make install   also uninstall, dist and deb

SRCDIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
VERSION := $(shell cat $(SRCDIR)/VERSION)
OS := $(if $(filter Darwin,$(shell uname -s)),darwin,linux)

BUILD = build
prefix = /usr/local
exec_prefix = $(prefix)
bindir = $(exec_prefix)/bin
libdir = $(exec_prefix)/lib
includedir = $(prefix)/include
datarootdir = $(prefix)/share
mandir = $(datarootdir)/man
docdir = $(datarootdir)/doc/envrace

CFLAGS ?= -O2 -g
PYTHON = python3
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wvla -Wwrite-strings -Wpointer-arith $(WERROR)

ifeq ($(OS),darwin)
BREW := $(shell brew --prefix 2>/dev/null)
LIBRARY_NAME = libenvrace.dylib
LIBRARY_LDFLAGS = -dynamiclib -install_name $(libdir)/$(LIBRARY_NAME)
DEPS_CPPFLAGS = -isystem $(BREW)/include
DEPS_LIBS = -L$(BREW)/lib -ljansson
else
LIBRARY_NAME = libenvrace.so
EXPORTS = $(if $(filter x86_64% i386% i686%,$(shell $(CC) -dumpmachine)),$(SRCDIR)/lib/runtime/exports.map)
LIBRARY_LDFLAGS = -shared -static-libgcc -Wl,-soname,$(LIBRARY_NAME) -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--eh-frame-hdr $(EXPORTS:%=-Wl,--version-script=%) $(FEWER_SEGMENTS)
# Every recorded process maps each segment, which shows in the start of a small one.
FEWER_SEGMENTS = $(shell $(CC) $(LDFLAGS) -Wl,--help 2>&1 | grep -q noseparate-code && \
	echo -Wl,-z,noseparate-code)
LIBRARY_LIBS = -ldl -pthread
DEPS_CPPFLAGS = -isystem /usr/include/libiberty
DEPS_LIBS = -ldw -lelf -liberty -ljansson
endif

-include config.mk

# The sources that match the patterns, relative to the top of the source tree.
sources = $(sort $(patsubst $(SRCDIR)/%,%,$(wildcard $(addprefix $(SRCDIR)/,$(1)))))
with_platform = $(1)/*.c $(1)/*/*.c $(1)/platform/common/*.c $(1)/platform/$(OS)/*.c $(1)/platform/$(OS)/*/*.c

MAINS = tools/envrace.c tools/envrace-report.c
RUNTIME_SOURCES := $(call sources,$(call with_platform,lib/runtime) lib/trace/*.c)
TOOL_FOLDERS = $(filter-out lib/runtime,$(call sources,lib/*)) tools tools/launch tools/launch/sandbox
TOOL_SOURCES := $(filter-out $(MAINS), \
	$(call sources,$(foreach folder,$(TOOL_FOLDERS),$(call with_platform,$(folder)))))
UNIT_SOURCES := $(call sources,test/unit/*_test.c)

RUNTIME_OBJECTS = $(RUNTIME_SOURCES:%.c=$(BUILD)/runtime/%.o)
TOOL_OBJECTS = $(TOOL_SOURCES:%.c=$(BUILD)/obj/%.o)
UNIT_TESTS = $(UNIT_SOURCES:%.c=$(BUILD)/%)
LIBRARY = $(BUILD)/$(LIBRARY_NAME)
ARCHIVE = $(BUILD)/libtools.a
PROGRAMS = $(BUILD)/envrace $(BUILD)/envrace-report

BASE_FLAGS = -std=c11 -D_GNU_SOURCE -I$(SRCDIR)/lib -I$(SRCDIR)/include -I$(BUILD)/generated \
	-DENVRACE_VERSION='"$(VERSION)"'
TOOL_FLAGS = $(BASE_FLAGS) -I$(SRCDIR)/tools $(DEPS_CPPFLAGS)
LIBDIR_FLAG = -DENVRACE_LIBDIR='"$(libdir)"'

# These follow CFLAGS, because a packager's hardening must not add calls into the host's libc.
RUNTIME_FLAGS = $(BASE_FLAGS) -I$(SRCDIR)/lib/runtime/platform/$(OS) -fPIC -fvisibility=hidden \
	-fno-omit-frame-pointer -fasynchronous-unwind-tables -U_FORTIFY_SOURCE \
	-fno-stack-protector

.PHONY: all library tools unit-tests clean distclean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

all: library tools
library: $(LIBRARY)
tools: $(PROGRAMS) $(BUILD)/cargo-envrace
unit-tests: $(UNIT_TESTS)

# Short lines by default; V=1 shows the commands.
say = $(if $(V),,@printf '  %-4s %s\n' $(1) $(2);) mkdir -p $(@D) &&

# Files that change only when their text does, so that a new flag or a removed source rebuilds.
quoted = '$(subst ','\'',$(1))'
remember = @mkdir -p $(@D); echo $(call quoted,$(1)) | cmp -s - $@ || echo $(call quoted,$(1)) >$@

$(BUILD)/flags: FORCE
	$(call remember,$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(VERSION))

# Kept apart from the other flags, so that another prefix recompiles one file.
$(BUILD)/libdir: FORCE
	$(call remember,$(libdir))

$(BUILD)/obj/tools/launch/preload.o: $(BUILD)/libdir
$(BUILD)/obj/tools/launch/preload.o: TOOL_FLAGS += $(LIBDIR_FLAG)

$(BUILD)/sources: FORCE
	$(call remember,$(RUNTIME_SOURCES) $(TOOL_SOURCES))

$(BUILD)/runtime/%.o: $(SRCDIR)/%.c $(BUILD)/flags
	$(call say,CC,$*.c) $(CC) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: $(SRCDIR)/%.c $(BUILD)/flags
	$(call say,CC,$*.c) $(CC) $(WARNINGS) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(RUNTIME_OBJECTS) $(EXPORTS) $(BUILD)/sources $(BUILD)/libdir
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) $(LIBRARY_LDFLAGS) $(filter %.o,$^) \
		$(LIBRARY_LIBS) -o $@

$(ARCHIVE): $(TOOL_OBJECTS) $(BUILD)/sources
	$(call say,AR,$@) rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

link = $(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(ARCHIVE) $(DEPS_LIBS) \
	$(LIBS) -pthread -o $@

$(PROGRAMS): $(BUILD)/%: $(BUILD)/obj/tools/%.o $(ARCHIVE)
	$(link)

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVE)
	$(link)

$(BUILD)/cargo-envrace: | $(BUILD)/envrace
	$(call say,LN,$@) ln -sf envrace $@

clean:
	rm -rf $(BUILD)

distclean: clean
	rm -rf config.mk config.log config.status autom4te.cache

include $(sort $(wildcard $(SRCDIR)/mk/*.mk))
-include $(shell find $(BUILD)/runtime $(BUILD)/obj -name '*.d' 2>/dev/null)
