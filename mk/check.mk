# `make check TESTS='cases ring'` runs the tests whose names hold one of the words.

JOBS = 2
RUN_TESTS = $(PYTHON) $(SRCDIR)/test/run.py --build $(BUILD) --jobs $(JOBS)

.PHONY: check
check:
	+@$(MAKE) --no-print-directory -f $(SRCDIR)/Makefile $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) \
		all unit-tests
	@$(RUN_TESTS) $(TESTS)

# The verdicts must be the same in the other kind of sandbox.
.PHONY: check-no-namespaces
check-no-namespaces: all unit-tests
	@$(CC) $(SRCDIR)/test/subjects/harm/refuse.c -o $(BUILD)/refuse
	@$(BUILD)/refuse namespaces $(RUN_TESTS) test_cases.Run test_crates test_harnesses test_oracle \
		test_run. test_set_up test_verdicts test_fix. test_fix_shapes

# How many locked pairs one trace resolves with tests side by side.
.PHONY: lock-share
lock-share: all
	@ENVRACE_BUILD=$(BUILD) $(PYTHON) -B $(SRCDIR)/test/bench/lock_share.py

$(BUILD)/test/unit/runtime_text_test: \
	$(patsubst %,$(BUILD)/runtime/lib/runtime/%.o,record/command_line core/text hosts/rust_statics)
