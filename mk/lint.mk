# `make lint` runs everything; each lint-* target runs one part. `make format` rewrites the C.

find_sources = $(sort $(shell cd $(SRCDIR) && \
	find .ci docs include lib packaging test tools -name target -prune -o -type f \( $(1) \) -print \
	2>/dev/null))
C_FILES = $(call find_sources,-name '*.[ch]' -o -name '*.cc' -o -name '*.cpp')
SCRIPTS = .ci/run $(call find_sources,-name '*.sh' -o -name '*.bash')

# The other OS's sources need its headers; `make cross-macos` compiles those strictly.
OTHER_OS = $(filter-out $(OS),linux darwin)
TIDIED := $(call find_sources,-name '*.c' ! -path '*/$(OTHER_OS)/*')
# How many states the analyser explores in a function. Its own 225000 take four times as long.
TIDY_STATES = 50000
TIDY_FLAGS = $(TOOL_FLAGS) -I$(SRCDIR)/lib/runtime/platform/$(OS) -I$(SRCDIR)/test/unit \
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

lint-gcc lint-clang: lint-%:
	@$(MAKE) -s -f $(SRCDIR)/Makefile BUILD=$(BUILD)/$@ CC=$* CFLAGS='-O2 -Werror' V=1 \
		all unit-tests

lint-tidy: $(TIDIED:%=$(BUILD)/tidy/%.ok)

# The archive stands for the generated headers.
$(BUILD)/tidy/%.ok: $(SRCDIR)/% $(HEADERS) $(SRCDIR)/.clang-tidy | $(ARCHIVE)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@
