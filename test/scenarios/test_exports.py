"""The library's dynamic symbols. Each export replaces a function in every host."""
import harness

PINNED = harness.ROOT / "test/fixtures/exports.txt"

# These would allocate, lock, buffer or end the host.
FORBIDDEN = {"malloc", "calloc", "realloc", "free", "printf", "fprintf", "snprintf", "puts",
             "fopen", "fwrite", "exit", "backtrace", "sigaction", "signal"}


class Exports(harness.Scenario):
    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("ELF only; `make cross-macos` checks the interpose table")
        harness.require("nm", "readelf")

    def test_exports_are_the_pinned_ones(self):
        listing = self.call(["nm", "-D", "--defined-only", harness.LIBRARY], check=True).stdout
        rows = [row.split() for row in listing.splitlines()]
        exports = {name.split("@")[0] for _, kind, name in rows if kind != "A"}
        self.assertEqual(sorted(exports), PINNED.read_text().split())

    def test_imports_cannot_disturb_the_host(self):
        # libgcc's unwinder imports malloc and free, for frames that a JIT registers with it.
        objects = sorted((harness.BUILD / "runtime/lib").rglob("*.o"))
        imports = set(self.call(["nm", "-u", *objects], check=True).stdout.split())
        self.assertIn("environ", imports)
        self.assertEqual(imports & FORBIDDEN, set())

    def test_it_loads_nothing_but_libc(self):
        dynamic = self.call(["readelf", "-d", harness.LIBRARY], env={"LC_ALL": "C"}, check=True)
        needed = {row.split("[")[1].split(".")[0] for row in dynamic.stdout.splitlines()
                  if "NEEDED" in row and "[ld-" not in row}
        self.assertEqual(needed - {"libdl", "libpthread"}, {"libc"})
