# The program through which test/scenarios/test_symbols.py asks for names and lines.
SYMBOLIZE = $(BUILD)/test/drivers/symbolize

$(SYMBOLIZE): $(BUILD)/obj/test/drivers/symbolize.o $(ARCHIVE)
	$(link)

check: $(SYMBOLIZE)
