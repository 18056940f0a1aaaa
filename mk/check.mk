# `make check TESTS='cases ring'` runs the tests whose names hold one of the words.

JOBS = 2
RUN_TESTS = $(PYTHON) $(SRCDIR)/test/run.py --build $(BUILD) --jobs $(JOBS)

.PHONY: check
check: all unit-tests
	@$(RUN_TESTS) $(TESTS)

# How many locked pairs one trace resolves with tests side by side.
.PHONY: lock-share
lock-share: all
	@ENVRACE_BUILD=$(BUILD) $(PYTHON) -B $(SRCDIR)/test/bench/lock_share.py

$(BUILD)/test/unit/runtime_text_test: \
	$(patsubst %,$(BUILD)/runtime/lib/runtime/%.o,record/command_line core/text hosts/rust_statics)
