# Mach-O programs and the macOS library, run on Linux: see test/platforms/macos/loader.c.
# `make check` runs a few cases that way, and `make check-macos-loader` every Rust case.

LOADER_DIR = $(BUILD)/macos/loader
LOADER_TOOL_SOURCES = $(addprefix test/platforms/macos/,launch.c tools.c)
LOADER_SOURCES := $(filter-out %/tools.c %/keeper.c,$(call sources,test/platforms/macos/*.c))
LOADER_FLAGS = -DLOADER_PATH='"$(abspath $(LOADER_DIR))/loader"' \
	-DQEMU_PATH='"$(shell command -v qemu-aarch64)"'

# Linked before the archive, these take the place of Linux's sandbox.
MACOS_KEEPER = $(addprefix $(BUILD)/obj/,test/platforms/macos/keeper.o \
	$(addprefix tools/launch/sandbox/platform/darwin/,asker.o sandbox.o))

.PHONY: macos-loader check-macos-loader
macos-loader: $(LOADER_DIR)/loader $(LOADER_DIR)/envrace
	+@$(call make_for_macos,arm64,-O2) BUILD=$(MACOS_BUILD)/arm64 library

$(LOADER_DIR)/loader: $(addprefix $(SRCDIR)/,$(LOADER_SOURCES)) \
		$(wildcard $(SRCDIR)/test/platforms/macos/*.h)
	$(call say,LD,$@) aarch64-linux-gnu-gcc $(WARNINGS) -Werror $(BASE_FLAGS) $(LOADER_FLAGS) -O2 -g \
		-static -Wl,--wrap=_Unwind_Find_FDE $(filter %.c,$^) -pthread -lm -o $@

$(BUILD)/obj/test/platforms/macos/%.o: TOOL_FLAGS += $(LOADER_FLAGS)
$(BUILD)/tidy/test/platforms/macos/%: TIDY_FLAGS += $(LOADER_FLAGS)

$(LOADER_DIR)/envrace: $(BUILD)/obj/tools/envrace.o $(LOADER_TOOL_SOURCES:%.c=$(BUILD)/obj/%.o) \
		$(MACOS_KEEPER) $(ARCHIVE)
	$(link) -Wl,--wrap=system_loader,--defsym=execv=execute,--defsym=execvp=execute

# The same keeper for Linux programs, which tries the library's watch with no walls behind it.
ifneq ($(OS),darwin)
$(MACOS_KEEPER): TOOL_FLAGS += -I$(SRCDIR)/test/platforms/macos
unit-tests: $(BUILD)/test/unwalled/envrace $(BUILD)/test/unwalled/sandboxed
endif

$(BUILD)/test/unwalled/envrace: $(BUILD)/obj/tools/envrace.o $(MACOS_KEEPER) $(ARCHIVE)
	$(link)

$(BUILD)/test/unwalled/sandboxed: $(BUILD)/obj/test/drivers/sandboxed.o $(MACOS_KEEPER) $(ARCHIVE)
	$(link)

check-macos-loader: all unit-tests
	@ALL_LOADER_CASES=1 $(RUN_TESTS) test_macos
