# The platform layer's own tests, and builds for platforms other than this one.

# ---- Probes: the platform layer as a library of its own, and programs that call into it ----

PROBE_DIR = $(BUILD)/test/platform
PROBE_LIBRARY = $(PROBE_DIR)/libprobe$(suffix $(LIBRARY_NAME))
PROBE_SOURCES := $(call sources,test/subjects/platform/probe_*.c) $(filter-out \
	$(call sources,lib/runtime/platform/*/hooks_*.c),$(filter lib/runtime/platform/%,$(RUNTIME_SOURCES)))
PROBES = $(addprefix $(PROBE_DIR)/,contract stack_shapes stack_shapes-O0)
PROBE_FLAGS = $(BASE_FLAGS) -I$(SRCDIR)/lib/runtime/platform/$(OS) -I$(SRCDIR)/test/unit

ifeq ($(OS),darwin)
PROBE_LDFLAGS = -dynamiclib -install_name $(abspath $(PROBE_LIBRARY))
else
PROBE_LDFLAGS = -shared -static-libgcc -Wl,--eh-frame-hdr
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
