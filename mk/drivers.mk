# Small programs through which scenario tests reach symbols and recorded stacks.
DRIVERS = $(addprefix $(BUILD)/test/drivers/,demangle symbolize list_stacks)

$(DRIVERS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVE)
	$(link)

unit-tests: $(DRIVERS)
