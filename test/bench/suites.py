"""Generated Rust suites that `envrace run` must settle, each with the verdicts that are due."""
from dataclasses import dataclass

from subjects import HOLD, LOCK

PRELUDE = """#![allow(dead_code)]
use std::env;
fn work() { std::thread::sleep(std::time::Duration::from_millis(3)); }
fn look(name: &str) { std::hint::black_box(env::var_os(name)); }
fn exercise(name: &str, value: &str) {
    env::set_var(name, value);
    work();
    assert_eq!(env::var(name).unwrap(), value);
    env::remove_var(name);
}
"""

# First and last by name, so that a plain run passes.
REAL_RACE = """#[test] fn a_needs_default() { assert!(env::var_os("REAL").is_none()); work(); }
#[test] fn z_overrides() { exercise("REAL", "set"); }
"""

# Two pointers away from any static, so that only a rerun can find it.
HEAP_LOCK = """use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
fn hold() -> MutexGuard<'static, ()> {
    static LOCKS: OnceLock<Vec<Arc<Mutex<()>>>> = OnceLock::new();
    LOCKS.get_or_init(|| vec![Arc::default()])[0].lock().unwrap_or_else(|e| e.into_inner())
}
"""


@dataclass
class Suite:
    name: str
    title: str
    targets: tuple  # what it must reach, and the aim
    text: str
    racing: frozenset = frozenset()
    failing: frozenset = frozenset()
    in_seconds: bool = False  # the targets are, and not ratios to a plain run
    dependencies: str = ""

    def fault_in(self, report):
        """How the JSON report falls short of a settled suite, or ""."""
        found = report["findings"]
        racing = {race["variable"] for race in found}
        failing = {race["variable"] for race in found if race["fails"]}
        counts = {"suspects": len(report["suspects"]),
                  "unconfirmed": sum(race["evidence"] != "confirmed" for race in found),
                  "missed": len(self.racing - racing), "false": len(racing - self.racing),
                  "failures missed": len(self.failing - failing),
                  "falsely blamed": len(failing - self.failing)}
        faults = [f"{count} {fault}" for fault, count in counts.items() if count]
        return ", ".join(faults + ["incomplete"] * (not report["complete"]))


def tests_of(bodies):
    return "".join(f"#[test] fn test_{i:05}() {{ {body} }}\n" for i, body in enumerate(bodies))


def serial():
    text = """use std::env;
const NAMES: [&str; 4] = ["DOCK_A", "DOCK_B", "DOCK_C", "DOCK_D"];
fn exercise(value: &str) {
    NAMES.iter().for_each(|name| env::set_var(name, value));
    NAMES.iter().for_each(|name| assert_eq!(env::var(name).unwrap(), value));
    NAMES.iter().for_each(|name| env::remove_var(name));
}
""" + "".join(f'#[test] #[serial_test::serial] fn test_{i}() {{ exercise("{i}"); }}\n'
              for i in range(6))
    return Suite("serial", "`serial`: six instant `#[serial]` tests", (30, 10), text,
                 dependencies='serial_test = { version = "3", default-features = false }')


def mixed(scale, readers_grow=False):
    tests, variables = 600 * scale, 24
    reader_scale = scale if readers_grow else 1

    def body(i):
        name = f"SETTING_{i // 20 % variables}"
        if i % 20 == 0:
            return f'{HOLD} exercise("{name}", "{i}");'
        if i >= 600 * reader_scale:
            return "work();"
        if i % 20 == 10:
            return f'look("{name}"); work();'
        if i % 30 == 5:
            return ('assert!(std::process::Command::new("sh").args(["-c", "true"]).status()'
                    ".unwrap().success()); work();")
        return "work();"
    return Suite(f"mixed{scale}x{reader_scale}",
                 f"`mixed`: {tests:,} tests of 3 ms; {30 * scale} locked writers of {variables}"
                 f" variables, {30 * reader_scale} harmless readers, {20 * reader_scale} shells,"
                 " one real race",
                 (9, 4) if readers_grow else (5, 2),
                 PRELUDE + LOCK + REAL_RACE + tests_of(map(body, range(tests - 2))),
                 racing=frozenset(f"SETTING_{i}" for i in range(variables)) | {"REAL"},
                 failing=frozenset({"REAL"}))


def heap_text(tests, variables=100):
    bodies = ("work();" if i % 3 else
              f'let _held = hold(); exercise("SETTING_{i // 3 % variables}", "{i}");'
              for i in range(tests))
    return PRELUDE + HEAP_LOCK + tests_of(bodies)


def heap(scale):
    tests, variables = 600 * scale, 100
    return Suite(f"heap{scale}", f"`heap`: {tests:,} tests of 3 ms; {200 * scale:,} writers of"
                 f" {variables} variables under a lock on the heap", (5, 3),
                 heap_text(tests, variables))


def unlocked():
    tests, writers, variables = 5000, 300, 200
    spacing = tests // writers

    def body(i):
        if i % spacing or i // spacing >= writers:
            return f'look("SETTING_{i % variables}");'
        name = f"SETTING_{i // spacing % variables}"
        return f'env::set_var("{name}", "{i}"); look("{name}"); env::remove_var("{name}");'
    return Suite("unlocked", f"`unlocked`: {tests:,} instant tests; {writers} writers of"
                 f" {variables} variables, read by all the others, and no lock", (60, 12),
                 PRELUDE + tests_of(map(body, range(tests))),
                 racing=frozenset(f"SETTING_{i}" for i in range(variables)), in_seconds=True)


def slow_shell():
    shell = 'std::process::Command::new("sh").args(["-c", "sleep 1"]).status().unwrap();'
    writers = (f'{HOLD} env::set_var("DIR", "{i}"); env::remove_var("DIR");' for i in range(20))
    return Suite("slow_shell", "`slow_shell`: a shell that sleeps for 1 s, and 20 locked writers",
                 (4, 2.5), PRELUDE + LOCK + tests_of([shell, *writers]))


def slow_readers():
    names = frozenset(f"SETTING_{i}" for i in range(8))
    bodies = ['std::thread::sleep(std::time::Duration::from_secs(2));'
              f' assert!(env::var("{name}").is_err());' for name in sorted(names)]
    bodies += [f'env::set_var("{name}", "1"); env::remove_var("{name}");' for name in sorted(names)]
    return Suite("slow_readers", "`slow_readers`: eight races, each failing a reader of 2 s",
                 (5, 3), PRELUDE + tests_of(bodies), racing=names, failing=names)


def member(number):
    """One of many test binaries, with a race of its own."""
    return PRELUDE + REAL_RACE.replace("REAL", f"REAL_{number}")
