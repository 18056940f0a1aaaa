# The GitHub Action that `envrace init` names, as OWNER/NAME@REF: by default these very sources.

ACTION = $(shell sh $(SRCDIR)/packaging/action-name.sh $(SRCDIR))

$(BUILD)/generated/action.inc: FORCE
	$(call remember,#define ENVRACE_ACTION "$(ACTION)")

$(BUILD)/obj/tools/commands/cmd_init.o: $(BUILD)/generated/action.inc
