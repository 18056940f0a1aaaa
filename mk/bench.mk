# make bench [ROWS='getenv mutex ...'] prints the tables of docs/performance.md.
.PHONY: bench
bench: all
	$(PYTHON) $(SRCDIR)/test/bench/bench.py --build $(BUILD) $(BENCH_FLAGS) $(ROWS)
