"""Random Rust suites whose reader fails on one view, with the truth from every interleaving.

A suite has one or two writers, and a reader that makes up to three reads. Its view is the list of
values that it reads, and whether the writer of the last change among them has ended when it does.

From FIRST_VARIED_SEED on, a suite may also have other locks, writers that put back what they saved,
and a reader that writes too, or makes a read only if the one before found a value. From
FIRST_STEERED_SEED on, the first writer also sets a switch that decides what the second one writes.
"""
import random
from dataclasses import dataclass
from typing import NamedTuple

VARIABLES = ("A", "B")
SWITCH = "C"
CELLS = (*VARIABLES, SWITCH)
READER = 0
FIRST_VARIED_SEED = 10000
FIRST_STEERED_SEED = 20000

# By name: the static, whether the hold is shared, and the call that takes it.
LOCKS = {"mutex": ("LOCK", False, "lock"), "rival": ("RIVAL", False, "lock"),
         "read": ("SHARED", True, "read"), "write": ("SHARED", False, "write")}
READS = ("named", "walk", "shell", "follow")

PRELUDE = """#![allow(unused)]
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{env, process::Command, sync::Mutex, sync::RwLock};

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
fn follow(values: &[String], name: &str) -> String {
    if values[values.len() - 1].is_empty() { String::new() } else { named(name) }
}
fn restore(name: &str, saved: &str) {
    if saved.is_empty() { env::remove_var(name) } else { env::set_var(name, saved) }
}
"""
# Only the first run takes turns, so that it passes. Reruns find the file that it leaves.
MAIN = """
fn main() {
    static TURN: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let takes_turns = std::fs::File::create_new("has_run").is_ok();
    let start = |turn, work: fn()| std::thread::spawn(move || {
        while takes_turns && TURN.load(SeqCst) != turn {
            std::thread::yield_now();
        }
        work();
        TURN.fetch_add(1, SeqCst);
    });
    for thread in [STARTS] {
        thread.join().unwrap();
    }
}
"""
FAILURES = {"panic": 'panic!("bad view")', "exit": "std::process::exit(1)",
            "hang": "loop { std::thread::park() }"}


@dataclass
class Section:
    """Steps are ("set", variable, value), where "" removes it, and (how, variable) for the rest.

    In place of "set", "mark" appends the saved switch, and "maybe" writes only if that was set.
    """
    steps: list
    lock: str = ""
    turns: int = 1

    def flat(self):
        turn = [("lock", self.lock), *self.steps, ("unlock", "")] if self.lock else self.steps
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


class State(NamedTuple):
    """Each of the first three has an item for each test."""
    places: tuple
    locks: tuple
    saved: tuple
    cells: tuple = ("",) * len(CELLS)
    values: tuple = ()


def replaced(items, index, item):
    return items[:index] + (item,) + items[index + 1:]


def excludes(held, wanted):
    return held and LOCKS[held][0] == LOCKS[wanted][0] and not (LOCKS[held][1] and LOCKS[wanted][1])


def state_after(state, test, how, subject, value=None):
    """None if the test is blocked."""
    state = state._replace(places=replaced(state.places, test, state.places[test] + 1))
    if how == "lock" and any(excludes(held, subject) for held in state.locks):
        return None
    if how in ("lock", "unlock", "end"):
        return state._replace(locks=replaced(state.locks, test, subject))
    cell = CELLS.index(subject)
    if how == "save":
        saved = replaced(state.saved[test], cell, state.cells[cell])
        return state._replace(saved=replaced(state.saved, test, saved))
    if how in READS:
        is_skipped = how == "follow" and not state.values[-1]
        return state._replace(values=state.values + ("" if is_skipped else state.cells[cell],))
    switch = state.saved[test][CELLS.index(SWITCH)]
    if how == "maybe" and not switch:
        return state
    value = state.saved[test][cell] if how == "restore" else value + switch * (how == "mark")
    return state._replace(cells=replaced(state.cells, cell, value))


def views(tests):
    steps = [[step for section in test for step in section.flat()] + [("end", "")]
             for test in tests]
    start = State((0,) * len(tests), ("",) * len(tests), (("",) * len(CELLS),) * len(tests))
    seen, waiting, found = {start, None}, [start], set()
    while waiting:
        state = waiting.pop()
        for test, place in enumerate(state.places):
            if test == READER and steps[test][place][0] == "end":
                writer = writer_of(state.values)
                found.add((state.values, state.places[writer] == len(steps[writer])))
            elif place < len(steps[test]):
                successor = state_after(state, test, *steps[test][place])
                if successor not in seen:
                    seen.add(successor)
                    waiting.append(successor)
    return found


def random_lock(rng, care):
    return "mutex" * (rng.random() < care)


def random_writer(rng, number, care):
    names = rng.sample(VARIABLES, rng.randint(1, 2))
    sets = [("set", name, f"{number}{name.lower()}") for name in names]
    removals = [("set", name, "") for name in rng.sample(names, len(names))]
    if rng.random() < 0.2:
        removals.pop()  # a leftover
    if rng.random() < 0.2:
        return [Section(steps, random_lock(rng, care)) for steps in (sets, removals)]
    return [Section(sets + removals, random_lock(rng, care), rng.choice((1, 1, 1, 2)))]


def random_reader(rng, care):
    reads = [(rng.choice(("named",) * 4 + ("walk", "shell")), rng.choice(VARIABLES))
             for _ in range(rng.choice((1, 2, 2, 3, 3)))]
    if len(reads) > 1 and rng.random() < 0.2:
        return [Section(reads[:1], random_lock(rng, care), len(reads))]
    if rng.random() < 0.5:
        return [Section([read], random_lock(rng, care)) for read in reads]
    return [Section(reads, random_lock(rng, care))]


def vary_locks(rng, tests):
    choices = rng.choice((("mutex",), ("mutex", "mutex", "rival"), ("read", "write", "write")))
    for section in (section for test in tests for section in test if section.lock):
        section.lock = rng.choice(choices)


def put_back_saved(writer):
    saves = [("save", step[1]) for step in writer[0].steps if step[2]]
    for section in writer:
        section.steps = [step if step[2] else ("restore", step[1]) for step in section.steps]
    writer[0].steps[:0] = saves


def vary_reader(rng, reader):
    first, last = reader[0], reader[-1]
    if (first is not last or len(last.steps) > 1) and rng.random() < 0.4:
        last.steps[-1] = ("follow", last.steps[-1][1])
    if rng.random() < 0.4:
        name = first.steps[0][1]
        first.steps.insert(0, ("set", name, f"{READER}{name.lower()}"))
        last.steps.append(("set", name, ""))


def vary(rng, tests):
    vary_locks(rng, tests)
    vary_reader(rng, tests[READER])
    for writer in tests[1:]:
        if rng.random() < 0.4:
            put_back_saved(writer)


def steer(rng, steerer, steered):
    """A variable that is written only at times needs another writer, or no run shows it changed."""
    changed = {step[1] for step in steerer[0].steps}
    steerer[0].steps.insert(rng.choice((0, len(steerer[0].steps))), ("set", SWITCH, "1c"))
    if rng.random() < 0.8:
        steerer[-1].steps.append(("set", SWITCH, ""))
    _, name, value = steered[0].steps[0]
    steered[0].steps[:1] = [("save", SWITCH), ("maybe" if name in changed else "mark", name, value)]


def generate_steered(seed):
    rng = random.Random(seed)
    care = rng.choice((0, 0.5))
    tests = [random_reader(rng, care), random_writer(rng, 1, care), random_writer(rng, 2, care)]
    steer(rng, *tests[1:])
    possible = sorted({values for values, _ in views(tests)} - {views(tests[:1]).pop()[0]})
    how, _, value = tests[2][0].steps[1]
    steered = [values for values in possible if value + "1c" * (how == "mark") in values]
    return Suite(f"s{seed}", tests, bad_values=rng.choice(steered or [("1?",)]))


def generate(seed):
    if seed >= FIRST_STEERED_SEED:
        return generate_steered(seed)
    rng = random.Random(seed)
    care = rng.choice((0, 0, 0.5, 0.9) if seed < FIRST_VARIED_SEED else (0, 0.5, 0.9, 1))
    tests = [random_reader(rng, care)]
    tests += [random_writer(rng, number, care) for number in range(1, rng.choice((2, 3, 3)))]
    if seed >= FIRST_VARIED_SEED:
        vary(rng, tests)
    reads = [step for section in tests[READER] for step in section.flat() if step[0] in READS]
    bad = tuple(rng.choice(("", *(f"{number}{name.lower()}" for number in range(1, len(tests)))))
                for _, name in reads)
    (alone, _), = views(tests[:1])
    possible = sorted({values for values, _ in views(tests)} - {alone})
    if possible and rng.random() < 0.6:
        bad = rng.choice(possible)
    return Suite(f"s{seed}", tests, rng.choice(("panic",) * 6 + ("exit",) * 3 + ("hang",)),
                 bad if bad != alone else ("1?",) * len(reads), rng.random() < 0.25)


def statement(suite, how, variable, value=None):
    name, saved = f'"{suite.name.upper()}_{variable}"', f"saved[{CELLS.index(variable)}]"
    if how == "set":
        return f'env::set_var({name}, "{value}");' if value else f"env::remove_var({name});"
    switch = f"saved[{CELLS.index(SWITCH)}]"
    return {"mark": f'env::set_var({name}, format!("{value}{{}}", {switch}));',
            "maybe": f'if !{switch}.is_empty() {{ env::set_var({name}, "{value}"); }}',
            "save": f"{saved} = named({name});", "restore": f"restore({name}, &{saved});",
            "follow": f"values.push(follow(&values, {name}));"
            }.get(how, f"values.push({how}({name}));")


def statements(suite, sections):
    for section in sections:
        yield f"for _ in 0..std::hint::black_box({section.turns}) {{"
        if section.lock:
            static, _, call = LOCKS[section.lock]
            yield f"    let _held = {static}.{call}().unwrap_or_else(|e| e.into_inner());"
        yield from (f"    {statement(suite, *step)}" for step in section.steps)
        yield "}"


def module(suite, marker="#[test]"):
    """The reader is first by name, so a run on one thread passes."""
    expected = ", ".join(f'"{value}"' for value in suite.bad_values)
    ending = f" && ENDED[{writer_of(suite.bad_values)}].load(SeqCst)" * suite.needs_ending
    yield f"mod {suite.name} {{"
    yield "use super::*;"
    yield "static LOCK: Mutex<()> = Mutex::new(());"
    yield "static RIVAL: Mutex<()> = Mutex::new(());"
    yield "static SHARED: RwLock<()> = RwLock::new(());"
    yield "static ENDED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];"
    for number, sections in enumerate(suite.tests):
        yield f"{marker} fn {'reader' if number == READER else f'writer{number}'}() {{"
        yield "let mut values: Vec<String> = vec![];"
        yield f"let mut saved = vec![String::new(); {len(CELLS)}];"
        yield from statements(suite, sections)
        if number == READER:
            yield f"if values == [{expected}]{ending} {{ {FAILURES[suite.failure]} }}"
        yield f"ENDED[{number}].store(true, SeqCst);"
        yield "}"
    yield "}"


def source(suites):
    return PRELUDE + "".join(f"{line}\n" for suite in suites for line in module(suite))


def program(suite):
    """SUITE's tests as the threads of a plain program."""
    names = ["reader", *(f"writer{number}" for number in range(1, len(suite.tests)))]
    starts = "".join(f"start({number}, {suite.name}::{name})," for number, name in enumerate(names))
    return PRELUDE + "\n".join(module(suite, "pub")) + MAIN.replace("STARTS", starts)
