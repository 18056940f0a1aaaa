"""macOS demangles with LLVM's c++filt, and must arrive at the names that libiberty gives."""
import re
import shutil

import harness

DRIVER = harness.BUILD / "test" / "drivers" / "demangle"
CXXFILT = "c++filt" if harness.DARWIN else "llvm-cxxfilt"


class Cxxfilt(harness.Scenario):
    def demangle(self, symbols):
        harness.require(CXXFILT)
        result = self.call([DRIVER, shutil.which(CXXFILT)], check=True,
                           input="".join(f"{symbol}\n" for symbol in symbols))
        return [tuple(line.split("\t")) for line in result.stdout.splitlines()]

    def test_every_symbol_of_a_rust_test_binary_gets_the_same_name(self):
        harness.require("nm")
        listing = self.call(["nm", harness.build("cases/race_two_locks.rs")], check=True).stdout
        symbols = re.findall(r" _?(_ZN\S+17h[0-9a-f]{16}E|_R\w+)$", listing, re.M)
        names = self.demangle(symbols)
        self.assertEqual(len(names), len(symbols))
        self.assertGreater(len(names), 500)
        self.assertEqual([pair for pair in names if pair[0] != pair[1] or not pair[0]], [])

    def test_cpp_names_begin_with_their_namespace(self):
        expected = {"_ZN6config5outerEi": "config::outer",
                    "_ZNK6config4Lock3getEv": "config::Lock::get",
                    "_ZN12_GLOBAL__N_14loadEv": "(anonymous namespace)::load",
                    "_ZZ4loadvE4lock": "load()::lock",
                    "_ZN3app3getIiEEPKcT_": "app::get<int>",
                    "_ZZN3app3getIiEEvT_EN5Guard3endEv": "app::get<int>(int)::Guard::end",
                    "_Znwm": "operator new",
                    "_Znonsense": ""}
        self.assertEqual(self.demangle(expected), [(name, name) for name in expected.values()])

    def test_an_enormous_name_does_not_spoil_the_next(self):
        long, enormous, plain = self.demangle(
            [*(f"_RNvC3app{size}{'x' * size}" for size in (9000, 70000)), "_RNvC3app3run"])
        self.assertEqual((len(long[1]), long[1]), (4096, long[0]))
        self.assertEqual((enormous[1], plain[1]), ("", "app::run"))

    def test_a_program_that_does_not_know_rust_is_refused(self):
        old = self.folder / "old"
        old.write_text("#!/bin/sh\nexec cat\n")
        old.chmod(0o755)
        for program in old, self.folder / "absent":
            self.assert_status(self.call([DRIVER, program], input="_Z1fv\n"), 1)
