# `make release` builds the archives that a release publishes; `make check-release` tries them.
#
# On Linux they need only glibc 2.28: the compiler gets conda-forge's copy of that, and the tools
# link Debian's static libraries. This needs a Debian machine, whose mirror has those.

RELEASE = $(BUILD)/release

ifeq ($(OS),darwin)
RELEASE_CPUS := $(subst arm64,aarch64,$(shell uname -m))
RELEASE_SYSTEM = apple-darwin
OWNED_BY_ROOT = --uid 0 --gid 0
release_flags = DEPS_LIBS=$(BREW)/lib/libjansson.a
release_licences = cp $(BREW)/opt/jansson/LICENSE $(2)/jansson
else
RELEASE_CPUS = x86_64 aarch64
RELEASE_SYSTEM = unknown-linux-gnu
OWNED_BY_ROOT = --owner=0 --group=0
OLD_GLIBC = $(HOME)/.cache/envrace/glibc-2.28

# A newer release's libraries call functions that glibc 2.28 lacks.
RELEASE_SUITE = bookworm
RELEASE_LIBRARIES = dw elf iberty jansson z lzma bz2
RELEASE_PACKAGES = libdw-dev libelf-dev libiberty-dev libjansson-dev zlib1g-dev liblzma-dev \
	libbz2-dev libdw1 libjansson4 zlib1g liblzma5 libbz2-1.0

debian_tree = $(RELEASE)/debian-$(1)
old_sysroot = $(OLD_GLIBC)/$(1)-conda-linux-gnu/sysroot
old_libgcc = $(wildcard $(OLD_GLIBC)/lib/gcc/$(1)-conda-linux-gnu/*)
release_flags = AR=$(1)-linux-gnu-ar \
	CC='$(1)-linux-gnu-gcc --sysroot=$(call old_sysroot,$(1)) -B$(call old_sysroot,$(1))/usr/lib64' \
	CPPFLAGS='-nostdinc -isystem $(shell $(1)-linux-gnu-gcc -print-file-name=include) \
		-isystem $(call old_sysroot,$(1))/usr/include' \
	LDFLAGS='-static-libgcc $(addprefix -L,$(call old_libgcc,$(1))) \
		-Wl,-rpath-link,$(call old_sysroot,$(1))/lib64' \
	DEPS_CPPFLAGS='$(addprefix -isystem $(call debian_tree,$(1))/usr/include,/ /libiberty)' \
	DEPS_LIBS='$(RELEASE_LIBRARIES:%=$(call debian_tree,$(1))/usr/lib/$(1)-linux-gnu/lib%.a) -ldl'
release_licences = $(SRCDIR)/packaging/licences.sh $(call debian_tree,$(1)) $(2)

$(RELEASE_CPUS:%=release-%): release-%: $(call debian_tree,%) $(OLD_GLIBC)

$(call debian_tree,%): $(SRCDIR)/mk/release.mk
	$(SRCDIR)/packaging/unpack-debian.sh \
		$(RELEASE_SUITE):$(subst x86_64,amd64,$(subst aarch64,arm64,$*)) $@ $(RELEASE_PACKAGES)

$(OLD_GLIBC):
	@echo '$@ is missing; `make deps release` installs it with micromamba' >&2; exit 1

# The oldest Debian on the mirror, with nothing but libc.
$(RELEASE)/bare:
	$(SRCDIR)/packaging/unpack-debian.sh bullseye $@ libc6 libgcc-s1

check-release: $(RELEASE)/bare
endif

.PHONY: release check-release $(RELEASE_CPUS:%=release-%)
release: $(RELEASE_CPUS:%=release-%)

$(RELEASE_CPUS:%=release-%): NAME = $(DIST)-$*-$(RELEASE_SYSTEM)
$(RELEASE_CPUS:%=release-%): TREE = $(RELEASE)/$(NAME)
$(RELEASE_CPUS:%=release-%): release-%:
	rm -rf $(TREE)
	+$(MAKE) -s -f $(SRCDIR)/Makefile install BUILD=$(RELEASE)/$* EMBED_LIBRARY=yes CFLAGS=-O2 \
		DESTDIR=$(TREE) prefix= exec_prefix= bindir=/bin libdir=/lib includedir=/include \
		datarootdir=/share mandir=/share/man docdir=/share/doc/envrace $(call release_flags,$*)
	@# The .pc file holds a path that the archive cannot know, and cargo-binstall follows no link.
	cd $(TREE) && rm -r lib/pkgconfig bin/cargo-envrace && cp bin/envrace bin/cargo-envrace
	mkdir $(TREE)/share/doc/envrace/licences
	$(call release_licences,$*,$(TREE)/share/doc/envrace/licences)
	tar -C $(RELEASE) $(OWNED_BY_ROOT) -czf $(DISTDIR)/$(NAME).tar.gz $(NAME)
	cd $(DISTDIR) && shasum -a 256 $(NAME).tar.gz >$(NAME).tar.gz.sha256

check-release: release
	@RELEASE_ARCHIVES=$(abspath $(DISTDIR)) RELEASE_BARE_TREE=$(abspath $(RELEASE)/bare) \
		$(RUN_TESTS) test_release.Archive
