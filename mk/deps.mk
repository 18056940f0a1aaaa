# `make deps GOAL...` installs what those goals lack; `make deps` alone, what check and lint lack.

DEPS_GOALS = $(filter-out deps,$(MAKECMDGOALS))
DEPS_GROUPS = build $(if $(DEPS_GOALS),$(filter demo check lint bench release,$(DEPS_GOALS)),check lint) \
	$(if $(filter dist deb cross-% fuzz soak,$(DEPS_GOALS)),check) \
	$(if $(filter check-release,$(DEPS_GOALS)),release)

# Programs that the system's packages lack go to the first; rustup's are in the second.
export PATH := $(PATH):$(HOME)/.cache/envrace/bin:$(HOME)/.cargo/bin

.PHONY: deps
deps:
	@$(SRCDIR)/packaging/deps.sh $(DEPS_GROUPS)

ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
