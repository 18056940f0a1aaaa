# The platform layer's own tests, and builds for platforms other than this one.

# ---- Probes: the platform layer as a library of its own, and programs that call into it ----

PROBE_DIR = $(BUILD)/test/platform
PROBE_LIBRARY = $(PROBE_DIR)/libprobe$(suffix $(LIBRARY_NAME))
PLATFORM_SOURCES := $(filter-out $(call sources,lib/runtime/platform/*/hooks_*.c), \
	$(filter lib/runtime/platform/%,$(RUNTIME_SOURCES)))
PROBE_SOURCES := $(call sources,test/subjects/platform/probe_*.c) $(PLATFORM_SOURCES)
PROBES = $(PROBE_DIR)/contract
PROBE_FLAGS = $(BASE_FLAGS) -I$(SRCDIR)/lib/runtime/platform/$(OS) -I$(SRCDIR)/test/unit

ifeq ($(OS),darwin)
PROBE_LDFLAGS = -dynamiclib -install_name $(abspath $(PROBE_LIBRARY))
else
PROBE_LDFLAGS = -shared -static-libgcc -Wl,--eh-frame-hdr
PROBES += $(PROBE_DIR)/stack_shapes $(PROBE_DIR)/stack_shapes-O0
endif

.PHONY: platform-probes
platform-probes: $(PROBES)
unit-tests: platform-probes

$(BUILD)/runtime/test/subjects/platform/%.o: RUNTIME_FLAGS += -I$(SRCDIR)/test/unit

$(PROBE_LIBRARY): $(PROBE_SOURCES:%.c=$(BUILD)/runtime/%.o)
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) $(PROBE_LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

link_probe = $(call say,LD,$@) $(CC) $(PROBE_FLAGS) $(CFLAGS) $(1) $(LDFLAGS) $< \
	$(abspath $(PROBE_LIBRARY)) -pthread -o $@

$(PROBE_DIR)/%-O0: $(SRCDIR)/test/subjects/platform/%.c $(PROBE_LIBRARY)
	$(call link_probe,-O0)

$(PROBE_DIR)/%: $(SRCDIR)/test/subjects/platform/%.c $(PROBE_LIBRARY)
	$(call link_probe)

# ---- The macOS runtime's logic, which is tested on any OS ----

DARWIN_LOGIC_SOURCES = $(sort $(PLATFORM_SOURCES) $(filter lib/trace/%,$(RUNTIME_SOURCES)) \
	$(addprefix test/subjects/platform/,darwin_logic.c apple_trace.c) \
	$(addprefix lib/runtime/platform/darwin/,child_policy.c macho.c queue_lock.c))

unit-tests: $(PROBE_DIR)/darwin_logic

$(PROBE_DIR)/darwin_logic: $(DARWIN_LOGIC_SOURCES:%.c=$(BUILD)/runtime/%.o)
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) -o $@

ifneq ($(OS),darwin)
unit-tests: $(PROBE_DIR)/libclaims_apple.so
endif

$(PROBE_DIR)/libclaims_apple.so: $(RUNTIME_OBJECTS) \
		$(BUILD)/runtime/test/subjects/platform/claims_apple.o
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) $(LIBRARY_LDFLAGS) -Wl,--wrap=platform_describe \
		$^ $(LIBRARY_LIBS) -o $@

# ---- `make cross-macos` ----

ZIG = $(firstword $(shell command -v zig) $(wildcard $(HOME)/.cache/envrace/bin/zig) zig)
MACOS_BUILD = $(BUILD)/macos
MACOS_TARGETS = cross-macos-arm64 cross-macos-x86_64

# No macOS build of jansson is at hand. Its headers describe no OS, so this machine's serve, and the
# tools are linked against a stub that lists its functions, as an SDK's stubs do.
JANSSON_HEADERS = $(addprefix $(MACOS_BUILD)/jansson/,jansson.h jansson_config.h)
JANSSON_STUB = $(MACOS_BUILD)/jansson/libjansson.tbd

make_for_macos = $(MAKE) -s -f $(SRCDIR)/Makefile OS=darwin CFLAGS='$(2) -g0 -Werror' CPPFLAGS= \
	CC='$(ZIG) cc -target $(subst arm64,aarch64,$(1))-macos.11.0 -fno-sanitize=undefined' LDFLAGS= \
	AR='$(ZIG) ar' DEPS_CPPFLAGS='-isystem $(MACOS_BUILD)/jansson' \
	DEPS_LIBS='-L$(MACOS_BUILD)/jansson -ljansson'

.PHONY: cross-macos $(MACOS_TARGETS)
cross-macos: $(MACOS_TARGETS)

# The tools hardly depend on the CPU, so they are built for one.
MACOS_TOOLS_CPU = arm64

$(JANSSON_HEADERS):
	$(call say,CP,$@) cp "$$(pkg-config --variable=includedir jansson)/$(@F)" $@

$(JANSSON_STUB): $(SRCDIR)/test/platforms/jansson-stub.sh
	$(call say,GEN,$@) $< "$$(pkg-config --variable=libdir jansson)/libjansson.so" >$@

$(MACOS_TARGETS): cross-macos-%: $(JANSSON_HEADERS) $(JANSSON_STUB)
	@command -v $(ZIG) >/dev/null || { echo 'zig is missing; `make deps` installs it' >&2; exit 1; }
	+@$(call make_for_macos,$*,-O2) BUILD=$(MACOS_BUILD)/$* library platform-probes
	+@test $* != $(MACOS_TOOLS_CPU) || $(call make_for_macos,$*,-O0) BUILD=$(MACOS_BUILD)/$*/tools tools
	@$(PYTHON) $(SRCDIR)/test/platforms/inspect_dylib.py $* $(MACOS_BUILD)/$*/libenvrace.dylib

# ---- `make check-glibcs`: needs Debian, from whose mirror it fetches two other releases' glibc ----

GLIBC_SUITES = bullseye trixie

$(BUILD)/glibc/%:
	$(SRCDIR)/packaging/unpack-debian.sh $* $@ libc6 libc6-dev linux-libc-dev \
		$(if $(filter bullseye,$*),libgcc-10-dev)

.PHONY: check-glibcs
check-glibcs: all $(GLIBC_SUITES:%=$(BUILD)/glibc/%)
	@OTHER_GLIBCS=$(abspath $(BUILD)/glibc) $(RUN_TESTS) test_platforms.Glibc
