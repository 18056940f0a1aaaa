# EMBED_LIBRARY=yes puts the library inside the tools, for installers that copy only programs.

EMBEDDED = $(BUILD)/generated/library.inc

$(BUILD)/embed: FORCE
	$(call remember,$(EMBED_LIBRARY))

$(EMBEDDED): $(BUILD)/embed $(if $(EMBED_LIBRARY),$(LIBRARY))
	$(call say,GEN,$@) od -An -v -tu1 $(if $(EMBED_LIBRARY),$(LIBRARY),/dev/null) | \
		sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/obj/tools/launch/embedded_library.o: $(EMBEDDED)

# For packaging/cargo/build.rs. rustc tells the linker to leave out the C compiler's own libraries.
$(BUILD)/link-arguments: $(ARCHIVE) $(MAINS:%.c=$(BUILD)/obj/%.o)
	@echo $(LDFLAGS) $(DEPS_LIBS) $(LIBS) -lpthread -lc \
		$(if $(filter linux,$(OS)),$$($(CC) -print-libgcc-file-name)) >$@
