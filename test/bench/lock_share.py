#!/usr/bin/env python3
"""Measure the share of locked pairs that one trace resolves when tests run side by side.

Each variable of a generated suite has one writer, which holds ENV_LOCK, and one reader. For half
of them the reader holds it too. A pair is resolved when the report calls it neither a suspect nor
the wrong thing. Exits with 1 if any verdict is wrong.
"""
import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "scenarios"))
import harness  # noqa: E402

PAIRS = 20
WORK = {"instant": 0, "1 ms": 1000}  # microseconds that a test sleeps between its steps
LOCK = "let _guard = ENV_LOCK.lock().unwrap();"


def suite_source(work):
    pause = f"std::thread::sleep(std::time::Duration::from_micros({work}));" if work else ""
    bodies = []
    for index in range(PAIRS):
        for name, reader_lock in ((f"GUARDED_{index}", LOCK), (f"RACY_{index}", "")):
            bodies.append(f'{LOCK} env::set_var("{name}", "x"); {pause} env::remove_var("{name}");')
            bodies.append(f'{reader_lock} let _ = env::var_os("{name}"); {pause}')
    random.Random(1).shuffle(bodies)
    return "use std::{env, sync::Mutex};\nstatic ENV_LOCK: Mutex<()> = Mutex::new(());\n" + "".join(
        f"#[test] fn t{index:03}() {{ {pause} {body} }}\n" for index, body in enumerate(bodies))


def tally(binary, threads, folder):
    """Counts of right and wrong verdicts from one trace."""
    (folder / "trace.bin").unlink(missing_ok=True)
    harness.call([binary, f"--test-threads={threads}"], cwd=folder, check=True,
                 env={harness.PRELOAD: harness.LIBRARY})
    path = folder / "report.json"
    report = harness.Report(harness.call([harness.REPORTER, "--format", "json", "--output", path,
                                          folder / "trace.bin"]), path)
    found = {finding["variable"] for finding in report.findings}
    named = found | {suspect["variable"] for suspect in report.suspects}
    counts = Counter()
    for index in range(PAIRS):
        counts["cleared"] += f"GUARDED_{index}" not in named
        counts["found"] += f"RACY_{index}" in found
        counts["wrong"] += (f"GUARDED_{index}" in found) + (f"RACY_{index}" not in named)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="traces of each profile for each row")
    runs = parser.parse_args().runs
    total = runs * len(harness.PROFILES) * PAIRS
    wrong = 0
    print("| tests | threads | both locked: cleared | one locked: found | wrong |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for label, work in WORK.items():
            (folder / "suite.rs").write_text(suite_source(work))
            binaries = [harness.compile_to(folder / profile, folder / "suite.rs", profile)
                        for profile in harness.PROFILES]
            for threads in (1, 2, 4, 16):
                counts = sum((tally(binary, threads, folder) for binary in binaries * runs),
                             Counter())
                wrong += counts["wrong"]
                print(f"| {label} | {threads} | {counts['cleared'] / total:.0%} "
                      f"| {counts['found'] / total:.0%} | {counts['wrong']} of {2 * total} |",
                      flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
