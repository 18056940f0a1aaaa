# install, uninstall, dist and deb.

INSTALL = install
pkgconfigdir = $(libdir)/pkgconfig
bashcompletiondir = $(datarootdir)/bash-completion/completions
zshcompletiondir = $(datarootdir)/zsh/site-functions
DOCUMENTS = README.md CHANGELOG.md COPYING $(call sources,docs/*.md docs/*.yml docs/internals/*.md)

# Each entry is MODE:SOURCE:FOLDER_VARIABLE:NAME; the mode "link" makes a symbolic link.
INSTALLED = \
	755:$(BUILD)/envrace:bindir:envrace \
	755:$(BUILD)/envrace-report:bindir:envrace-report \
	link:envrace:bindir:cargo-envrace \
	755:$(LIBRARY):libdir:$(LIBRARY_NAME) \
	644:$(SRCDIR)/include/envrace.h:includedir:envrace.h \
	644:$(BUILD)/envrace.pc:pkgconfigdir:envrace.pc \
	644:$(SRCDIR)/docs/man/envrace.1:mandir:man1/envrace.1 \
	644:$(SRCDIR)/docs/man/envrace-report.1:mandir:man1/envrace-report.1 \
	644:$(SRCDIR)/packaging/completion/envrace.bash:bashcompletiondir:envrace \
	link:envrace:bashcompletiondir:envrace-report \
	link:envrace:bashcompletiondir:cargo-envrace \
	644:$(SRCDIR)/packaging/completion/_envrace:zshcompletiondir:_envrace \
	$(foreach name,$(DOCUMENTS),644:$(SRCDIR)/$(name):docdir:$(name))

destination = "$(DESTDIR)$($(word 3,$(1)))/$(word 4,$(1))"
define install_one
	@umask 022 && mkdir -p "$$(dirname $(destination))"
	$(if $(filter link,$(word 1,$(1))),ln -sf,$(INSTALL) -m $(word 1,$(1))) $(word 2,$(1)) $(destination)

endef

# The loader finds a bare LD_PRELOAD=libenvrace.so through its cache.
ifeq ($(OS)$(DESTDIR),linux)
LDCONFIG = PATH="$$PATH:/sbin:/usr/sbin" ldconfig
refresh_loader = @test "$$(id -u)" != 0 || $(LDCONFIG) || :
explain_loader = @$(LDCONFIG) -p 2>/dev/null | grep -qF "=> $(libdir)/$(LIBRARY_NAME)" || \
	echo "note: $(libdir) is not in the loader's cache. envrace works as it is;" \
		"to preload by hand, write LD_PRELOAD=$(libdir)/$(LIBRARY_NAME)"
endif

.PHONY: install uninstall dist deb

all: $(BUILD)/envrace.pc

$(BUILD)/envrace.pc.values: FORCE
	$(call remember,$(prefix) $(includedir) $(libdir) $(VERSION))

$(BUILD)/envrace.pc: $(SRCDIR)/packaging/envrace.pc.in $(BUILD)/envrace.pc.values
	$(call say,GEN,$@) sed -e 's|@prefix@|$(prefix)|' -e 's|@includedir@|$(includedir)|' \
		-e 's|@libdir@|$(libdir)|' -e 's|@library@|$(LIBRARY_NAME)|' \
		-e 's|@version@|$(VERSION)|' $< >$@

install: all
	$(foreach entry,$(INSTALLED),$(call install_one,$(subst :, ,$(entry))))
	$(refresh_loader)
	$(explain_loader)

uninstall:
	rm -f $(foreach entry,$(INSTALLED),$(call destination,$(subst :, ,$(entry))))
	@rmdir $(foreach folder,/docs/internals /docs /,"$(DESTDIR)$(docdir)$(folder)") 2>/dev/null || :
	$(refresh_loader)

configure: $(SRCDIR)/configure.ac $(SRCDIR)/VERSION
	cd $(SRCDIR) && autoconf --force

DIST = envrace-$(VERSION)
DISTDIR = .
DISTRIBUTED = .ci .clang-format .clang-tidy .flake8 .github .gitignore CHANGELOG.md COPYING \
	Cargo.lock Cargo.toml Makefile README README.md VERSION action.yml configure.ac docs include \
	lib mk packaging test tools

dist:
	rm -rf $(BUILD)/dist && mkdir -p $(BUILD)/dist/$(DIST)
	tar -C $(SRCDIR) --exclude=target --exclude=__pycache__ --exclude=trace.bin \
		-cf $(BUILD)/dist/sources.tar $(DISTRIBUTED)
	tar -C $(BUILD)/dist/$(DIST) -xf $(BUILD)/dist/sources.tar
	cd $(BUILD)/dist/$(DIST) && autoconf && rm -rf autom4te.cache
	tar -C $(BUILD)/dist --owner=0 --group=0 -czf $(DISTDIR)/$(DIST).tar.gz $(DIST)

deb:
	rm -rf $(BUILD)/deb/tree
	$(MAKE) -f $(SRCDIR)/Makefile install DESTDIR=$(BUILD)/deb/tree \
		prefix=/usr bindir=/usr/bin includedir=/usr/include datarootdir=/usr/share \
		mandir=/usr/share/man docdir=/usr/share/doc/envrace \
		libdir=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	$(SRCDIR)/packaging/deb.sh $(BUILD)/deb/tree $(VERSION) $(DISTDIR)
