# Find the race in docs/example. It is built in a copy, so the source tree may be read-only.

.PHONY: demo
demo: all
	@mkdir -p $(BUILD)/demo
	@cp -R $(addprefix $(SRCDIR)/docs/example/,Cargo.toml Cargo.lock src) $(BUILD)/demo/
	@chmod -R u+w $(BUILD)/demo
	@printf '\n$$ cd %s && envrace cargo test\n' $(BUILD)/demo
	@cd $(BUILD)/demo && MAKEFLAGS= RUST_TEST_THREADS=1 ../envrace cargo test; \
		test $$? = 66 || { echo 'demo: the race was not found' >&2; exit 1; }
