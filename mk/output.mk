# The HTML page's style and script are compiled in, as lists of bytes.

PAGE_ASSETS = $(BUILD)/generated/page.css.inc $(BUILD)/generated/page.js.inc
GENERATED += $(PAGE_ASSETS)

$(BUILD)/generated/%.inc: $(SRCDIR)/lib/output/html/%
	$(call say,GEN,$@) od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/lib/output/html.o: $(PAGE_ASSETS)
