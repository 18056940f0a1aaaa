# Small programs through which scenario tests reach symbols, recorded stacks and sandboxes.
DRIVERS = $(addprefix $(BUILD)/test/drivers/,demangle symbolize list_stacks sandboxed)

$(DRIVERS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVE)
	$(link)

unit-tests: $(DRIVERS)
