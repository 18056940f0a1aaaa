"""Random Rust suites whose reader fails on one view, with the truth from every interleaving.

A suite has one or two writers, and a reader that makes up to three reads. Its view is the list of
values that it reads, and whether the writer of the last change among them has ended when it does.
"""
import random
from dataclasses import dataclass

VARIABLES = ("A", "B")
READER = 0

PRELUDE = """#![allow(unused)]
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{env, process::Command, sync::Mutex};

fn named(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
fn walk(name: &str) -> String {
    env::vars().find(|(key, _)| key == name).unwrap_or_default().1
}
fn shell(name: &str) -> String {
    let shell = Command::new("sh").args(["-c", &format!("printf %s \\"${name}\\"")]).output();
    String::from_utf8(shell.unwrap().stdout).unwrap()
}
"""
FAILURES = {"panic": 'panic!("bad view")', "exit": "std::process::exit(1)",
            "hang": "loop { std::thread::park() }"}


@dataclass
class Section:
    """Steps are ("set", variable, value), where "" removes it, and (how, variable) for a read."""
    steps: list
    is_locked: bool = False
    turns: int = 1

    def flat(self):
        turn = [("lock",), *self.steps, ("unlock",)] if self.is_locked else self.steps
        return turn * self.turns


@dataclass
class Suite:
    name: str
    tests: list  # of lists of sections; the reader first
    failure: str = "panic"
    bad_values: tuple = ()
    needs_ending: bool = False  # it fails only if the value's writer has ended

    def is_bad(self, values, has_ended):
        return values == self.bad_values and (has_ended or not self.needs_ending)

    @property
    def can_fail(self):
        return any(self.is_bad(*view) for view in views(self.tests))


def writer_of(values):
    """A value begins with the number of its test."""
    return next((int(value[0]) for value in reversed(values) if value), READER)


def views(tests):
    steps = [[step for section in test for step in section.flat()] + [("end",)] for test in tests]
    start = ((0,) * len(tests), ("",) * len(VARIABLES), False, ())
    seen, waiting, found = {start}, [start], set()
    while waiting:
        places, cells, is_locked, values = waiting.pop()
        for test, place in enumerate(places):
            step = steps[test][place] if place < len(steps[test]) else None
            if step is None or (step[0] == "lock" and is_locked):
                continue
            if test == READER and step[0] == "end":
                writer = writer_of(values)
                found.add((values, places[writer] == len(steps[writer])))
                continue
            held = dict(zip(VARIABLES, cells))
            read = (held[step[1]],) if len(step) == 2 else ()
            held.update([step[1:]] if step[0] == "set" else [])
            state = (places[:test] + (place + 1,) + places[test + 1:], tuple(held.values()),
                     {"lock": True, "unlock": False}.get(step[0], is_locked), values + read)
            if state not in seen:
                seen.add(state)
                waiting.append(state)
    return found


def random_writer(rng, number, care):
    names = rng.sample(VARIABLES, rng.randint(1, 2))
    sets = [("set", name, f"{number}{name.lower()}") for name in names]
    removals = [("set", name, "") for name in rng.sample(names, len(names))]
    if rng.random() < 0.2:
        removals.pop()  # a leftover
    if rng.random() < 0.2:
        return [Section(steps, rng.random() < care) for steps in (sets, removals)]
    return [Section(sets + removals, rng.random() < care, rng.choice((1, 1, 1, 2)))]


def random_reader(rng, care):
    reads = [(rng.choice(("named",) * 4 + ("walk", "shell")), rng.choice(VARIABLES))
             for _ in range(rng.choice((1, 2, 2, 3, 3)))]
    if len(reads) > 1 and rng.random() < 0.2:
        return [Section(reads[:1], rng.random() < care, len(reads))]
    if rng.random() < 0.5:
        return [Section([read], rng.random() < care) for read in reads]
    return [Section(reads, rng.random() < care)]


def generate(seed):
    rng = random.Random(seed)
    care = rng.choice((0, 0, 0.5, 0.9))
    tests = [random_reader(rng, care)]
    tests += [random_writer(rng, number, care) for number in range(1, rng.choice((2, 3, 3)))]
    reads = [step for section in tests[READER] for step in section.flat() if len(step) == 2]
    bad = tuple(rng.choice(("", *(f"{number}{name.lower()}" for number in range(1, len(tests)))))
                for _, name in reads)
    possible = sorted({values for values, _ in views(tests) if any(values)})
    if possible and rng.random() < 0.6:
        bad = rng.choice(possible)
    return Suite(f"s{seed}", tests, rng.choice(("panic",) * 6 + ("exit",) * 3 + ("hang",)),
                 bad if any(bad) else ("1?",) * len(reads), rng.random() < 0.25)


def statements(suite, sections):
    for section in sections:
        yield f"for _ in 0..std::hint::black_box({section.turns}) {{"
        if section.is_locked:
            yield "    let _held = LOCK.lock().unwrap_or_else(|e| e.into_inner());"
        for how, variable, *value in section.steps:
            name = f'"{suite.name.upper()}_{variable}"'
            yield (f"    values.push({how}({name}));" if not value else
                   f'    env::set_var({name}, "{value[0]}");' if value[0] else
                   f"    env::remove_var({name});")
        yield "}"


def module(suite):
    """The reader is first by name, so a run on one thread passes."""
    expected = ", ".join(f'"{value}"' for value in suite.bad_values)
    ending = f" && ENDED[{writer_of(suite.bad_values)}].load(SeqCst)" * suite.needs_ending
    yield f"mod {suite.name} {{"
    yield "use super::*;"
    yield "static LOCK: Mutex<()> = Mutex::new(());"
    yield "static ENDED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];"
    for number, sections in enumerate(suite.tests):
        yield f"#[test] fn {'reader' if number == READER else f'writer{number}'}() {{"
        yield "let mut values: Vec<String> = vec![];"
        yield from statements(suite, sections)
        if number == READER:
            yield f"if values == [{expected}]{ending} {{ {FAILURES[suite.failure]} }}"
        yield f"ENDED[{number}].store(true, SeqCst);"
        yield "}"
    yield "}"


def source(suites):
    return PRELUDE + "".join(f"{line}\n" for suite in suites for line in module(suite))
