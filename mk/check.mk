# `make check TESTS='cases ring'` runs the tests whose names hold one of the words.

JOBS = 2
RUN_TESTS = $(PYTHON) $(SRCDIR)/test/run.py --build $(BUILD) --jobs $(JOBS)

.PHONY: check
check: all unit-tests
	@$(RUN_TESTS) $(TESTS)
