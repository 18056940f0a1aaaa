# Small programs through which scenario tests reach the analysis: test/drivers/NAME.c.
DRIVERS := $(patsubst %.c,$(BUILD)/%,$(call sources,test/drivers/*.c))

$(DRIVERS): $(BUILD)/%: $(BUILD)/obj/%.o $(ARCHIVE)
	$(link)

unit-tests: $(DRIVERS)
