# `make lint` runs everything; each lint-* target runs one part. `make format` rewrites the C.

find_sources = $(sort $(shell cd $(SRCDIR) && \
	find .ci docs include lib packaging test tools -name target -prune -o -type f \( $(1) \) -print \
	2>/dev/null))
C_FILES = $(call find_sources,-name '*.[ch]' -o -name '*.cc' -o -name '*.cpp')
SCRIPTS = .ci/run $(call find_sources,-name '*.sh' -o -name '*.bash')

# The other OS's sources need its headers; `make cross-macos` compiles those strictly.
OTHER_OS = $(filter-out $(OS),linux darwin)
TIDIED := $(call find_sources,-name '*.c' ! -path '*/$(OTHER_OS)/*')
# How many states the analyser explores in a function. Its own 225000 take eight times as long.
TIDY_STATES = 20000
TIDY_FLAGS = $(TOOL_FLAGS) $(LIBDIR_FLAG) -I$(SRCDIR)/lib/runtime/platform/$(OS) -I$(SRCDIR)/test/unit \
	-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STATES)
HEADERS := $(addprefix $(SRCDIR)/,$(call find_sources,-name '*.h' -o -name .clang-tidy))

.PHONY: format lint lint-format lint-includes lint-tidy lint-gcc lint-clang lint-scripts lint-workflows

lint: lint-format lint-includes lint-scripts lint-workflows lint-gcc lint-clang lint-tidy

format:
	@cd $(SRCDIR) && clang-format -i $(C_FILES)

lint-format:
	@cd $(SRCDIR) && clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	@$(PYTHON) $(SRCDIR)/test/lint/include_order.py $(SRCDIR)

lint-scripts:
	cd $(SRCDIR) && shellcheck $(SCRIPTS) && flake8 test tools

lint-workflows:
	@if command -v actionlint >/dev/null || test -n "$$CI"; then \
		cd $(SRCDIR) && actionlint .github/workflows/*.yml docs/*.yml; \
	else echo 'SKIPPED lint-workflows: actionlint is missing'; fi

strict_build = $(MAKE) -s -f $(SRCDIR)/Makefile BUILD=$(BUILD)/$@ CC=$(1) CFLAGS=$(2) WERROR=-Werror V=1

# With WERROR=-Werror, as in CI, the usual build is this check.
lint-gcc: $(if $(WERROR),all unit-tests)
	+@$(if $(WERROR),:,$(call strict_build,gcc,-O2) all unit-tests)

# clang-tidy gives clang's warnings on the tools. The library has flags and a link of its own.
lint-clang:
	+@$(call strict_build,clang,-O0) library

TIDY_WARNINGS = -w
$(addprefix $(BUILD)/tidy/,lib/% tools/% test/unit/% test/drivers/%): TIDY_WARNINGS = $(WARNINGS)

lint-tidy: $(TIDIED:%=$(BUILD)/tidy/%.ok)

# The archive stands for the generated headers.
$(BUILD)/tidy/%.ok: $(SRCDIR)/% $(HEADERS) $(SRCDIR)/.clang-tidy | $(ARCHIVE)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) $(TIDY_WARNINGS) >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	@touch $@
