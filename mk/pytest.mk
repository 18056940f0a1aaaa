# The plug-in that orders pytest's tests in a rerun is compiled in, as a list of bytes.

PYTEST_PLUGIN = $(BUILD)/generated/pytest_plugin.py.inc
GENERATED += $(PYTEST_PLUGIN)

$(PYTEST_PLUGIN): $(SRCDIR)/tools/launch/pytest_plugin.py
	$(call say,GEN,$@) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/tools/launch/test_choice.o: $(PYTEST_PLUGIN)
