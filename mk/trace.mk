# The long forms of scenarios that `make check` runs briefly.
#
#   make soak [KILLS=1000] [SEED=1]       kill recording processes at random moments; check a larger model
#   make soak-service                     record runs that are far larger than the trace
#   make fuzz [FUZZ_SECONDS=60] [SEED=1]  fuzz each parser for that long

KILLS = 1000
FUZZ_SECONDS = 60
SEED = 1

TRACE_DRIVERS = $(BUILD)/test/drivers/trace_dump $(BUILD)/test/fuzz/make_script
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(call sources,test/fuzz/fuzz_*.c))
LONG_SCENARIO = ENVRACE_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(SRCDIR)/test/scenarios SEED=$(SEED)

.PHONY: soak soak-service fuzz fuzzers
unit-tests: $(TRACE_DRIVERS)

$(TRACE_DRIVERS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVE)
	$(link)

soak: all $(TRACE_DRIVERS) $(BUILD)/test/unit/ring_writers_test
	$(BUILD)/test/unit/ring_writers_test $(KILLS) $(SEED)
	$(LONG_SCENARIO) KILLS=$(KILLS) $(PYTHON) -B -m unittest -v test_faults.Kills
	$(LONG_SCENARIO) MODEL_SIZE='WRITERS=3 RECORDS=1' $(PYTHON) -B -m unittest -v test_ring.Model

# The second library runs out of sequence numbers early.
soak-service: all
	$(LONG_SCENARIO) SOAK_THREADS=10000000 SOAK_WRITES=100000000 $(PYTHON) -B -m unittest -v \
		test_services.LongRuns.test_the_crash_at_the_end_is_reported
	$(MAKE) -s -f $(SRCDIR)/Makefile BUILD=$(BUILD)/few-seqs CPPFLAGS=-DMOST_SEQS=500000 library
	$(LONG_SCENARIO) SOAK_WRITES=3000000 SOAK_THREADS=200000 \
		SOAK_LIBRARY=$(abspath $(BUILD))/few-seqs/$(LIBRARY_NAME) $(PYTHON) -B -m unittest -v \
		test_services.LongRuns.test_the_crash_at_the_end_is_reported

fuzz: all $(TRACE_DRIVERS)
	$(LONG_SCENARIO) FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTHON) -B -m unittest -v test_fuzz

# test_fuzz.py makes these in a build folder of their own, with clang and the sanitizers.
fuzzers: $(FUZZERS)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVE)
	$(link) -fsanitize=fuzzer
