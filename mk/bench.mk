# make bench [ROWS='getenv mutex ...'] is described in docs/internals/benchmarks.md.
.PHONY: bench
bench: all
	$(PYTHON) $(SRCDIR)/test/bench/bench.py --build $(BUILD) $(BENCH_FLAGS) $(ROWS)
