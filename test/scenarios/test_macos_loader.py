"""What is particular to macOS, on Mach-O programs under the loader of test/platforms/macos."""
import harness
import mach_o
import test_recorded_calls
from recording import Recording

SERIAL = "--test-threads=1"


class RustStd(mach_o.Scenario, test_recorded_calls.RustStd):
    test_walks_when_std_is_a_library = None  # the loader maps no library but envrace's

    def run_test(self, name, profile="debug", flags=()):
        binary = mach_o.build("hosts/std_calls.rs", profile, flags=flags)
        self.record([binary, "--exact", name], check=True, env={"HOST_VALUE": "here"})
        return Recording(self.trace)


class Mutexes(mach_o.Scenario):
    def report_on(self, *tests):
        self.record([mach_o.build("platform/mutexes.rs"), SERIAL, *tests], check=True)
        return self.report()

    def test_each_is_named_after_its_static_and_libtests_is_left_out(self):
        report = self.report_on("writes", "reads")
        self.assertEqual({race["variable"]: harness.locks_of(race) for race in report.findings},
                         {f"UNDER_{name}": {name} for name in ("PLAIN", "LAZY", "SHARED")})

    def test_two_at_one_address_are_not_one(self):
        report = self.report_on("own_")
        self.assertEqual(report.summary(), [("value", "UNDER_OWN")], str(report))
        self.assertEqual(len(report.findings[0]["parties"]), 6)
        self.assertLess(len(harness.locks_of(report.findings[0])), 6, "no address was reused")


class Statics(mach_o.Scenario):
    flags = ()

    def merged(self, *tests):
        program = mach_o.build("platform/merged_statics.rs", "release", flags=self.flags)
        self.assertFalse(b"ENV_RWLOCK" in program.read_bytes(), "the statics were not merged")
        return [program, SERIAL, "--exact", *tests]

    def test_a_lock_that_has_lost_its_symbol_still_guards(self):
        command = self.merged("writes_locked", "reads_locked")
        self.record(command, check=True)
        self.assert_clean(self.report())
        report = self.envrace_run(command)
        self.assert_clean(report)
        self.assertEqual(report.suspects, [], str(report))

    def test_it_guards_only_those_who_take_it(self):
        command = self.merged("writes_locked", "reads_unlocked")
        self.record(command, check=True)
        report = self.report()
        # With std's own statics among them, one trace cannot tell a count from a lock.
        self.assertTrue(report.findings or (self.flags and report.suspects), str(report))
        report = self.envrace_run(command)
        self.assertEqual(report.summary(), [("value", "APP_MODE")], str(report))
        self.assertTrue(report.findings[0]["fails"], str(report))


class StaticsMergedWithStds(Statics):
    flags = ("-Clto",)


class Children(mach_o.Scenario):
    def test_execvp_starts_one_child(self):
        self.record([mach_o.build("platform/execs_itself.rs"), "--exact", "parent"], check=True)
        report = self.report()
        self.assertEqual((report.blind_spots, report.status), ([], harness.CLEAN), str(report))


class Cargo(mach_o.Scenario):
    def test_the_runner_brings_the_library_and_keeps_the_search_path(self):
        """cargo is a Linux program, and so loads no dylib, as if the variable had been dropped."""
        mach_o.prepare()
        (self.folder / ".cargo").mkdir()
        (self.folder / ".cargo/config.toml").write_text(
            "[target.wasm32-unknown-unknown]\nrunner = 'wasm-bindgen-test-runner'\n")
        (self.folder / "Cargo.toml").write_text(
            "package = { name = 'probe', edition = '2021' }\n"
            "lib = { path = 'lib.rs', doctest = false }\n")
        (self.folder / "lib.rs").write_text(
            (harness.SUBJECTS / "cases/race_far_apart.rs").read_text() + """
            #[test]
            fn no_shell_came_between() {
                assert!(std::env::var("DYLD_FALLBACK_LIBRARY_PATH").is_ok());
                assert!(std::env::var("DROPPED.BY.SH").is_ok());
            }""")
        report = self.envrace_run(
            [mach_o.CARGO, "test", "--offline", "--", SERIAL],
            env={**mach_o.CARGO_ENV, "CARGO_TARGET_DIR": "target",
                 "DYLD_FALLBACK_LIBRARY_PATH": "/usr/lib", "DROPPED.BY.SH": "1"})
        self.assertIn("no_shell_came_between ... ok", report.result.stdout)
        self.assertEqual((report.summary(), report.blind_spots), ([("value", "APP_COLOR")], []))
        self.assertTrue(report.findings[0]["fails"], str(report))
