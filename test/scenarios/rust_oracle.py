"""Random Rust test suites, whose verdicts follow from how they are made.

A test is a row of sections. Each holds its locks throughout, and leaves its variable unset, as it
was found. Assertions come last, so that a failure neither poisons a lock nor leaves a value behind.
Two sections can therefore overlap unless they share a lock, whatever the other tests do.
"""
import itertools
import random
from dataclasses import dataclass, field

import journal

VARIABLES = ("ORACLE_A", "ORACLE_B", "ORACLE_C")
LOCKS = ("FIRST", "SECOND", "THIRD")  # taken in this order; the last is a read-write lock

# Whether each run of a flaky test fails, repeating. True chance may be blamed once in a thousand,
# which would make this a flaky test itself. No period under six fits the order of the trials.
PATTERNS = ("1", "01", "10", "001", "011", "110", "0111", "0011", "01111", "01011")

PRELUDE = "#![allow(unused)]\n" + journal.INCLUDE + """
use std::sync::{Mutex, RwLock};
use std::{env, hint::black_box, path::Path};

static FIRST: Mutex<()> = Mutex::new(());
static SECOND: Mutex<()> = Mutex::new(());
static THIRD: RwLock<()> = RwLock::new(());

fn is_unlucky(test: &str, pattern: &[u8]) -> bool {
    let runs = journal(Path::new(file!()).parent().unwrap().with_file_name("journal"), test);
    pattern[runs % pattern.len()] == b'1'
}
"""


@dataclass
class Section:
    variable: str
    writes: bool = False
    sensitive: bool = False  # the test fails if it reads another test's change
    holds: dict = field(default_factory=dict)  # lock: "lock", "read" or "write"

    def excludes(self, other):
        return any(lock in other.holds and {mode, other.holds[lock]} != {"read"}
                   for lock, mode in self.holds.items())


@dataclass
class Test:
    name: str
    sections: list
    pattern: str = ""  # of a flaky test, which is sensitive to nothing


@dataclass
class Truth:
    """About one variable that a test writes and another uses."""
    racers: set = field(default_factory=set)  # the tests in pairs that no lock keeps apart
    victims: set = field(default_factory=set)

    @property
    def verdict(self):
        return "fails" if self.victims else "latent" if self.racers else "guarded"


def truths(tests):
    found = {}
    for writer, other in itertools.permutations(tests, 2):
        for write, use in itertools.product(writer.sections, other.sections):
            if not write.writes or write.variable != use.variable:
                continue
            truth = found.setdefault(write.variable, Truth())
            if not write.excludes(use):
                truth.racers |= {writer.name, other.name}
                truth.victims |= {other.name} if use.sensitive else set()
    return found


def random_section(rng, variable, home_lock, care, is_flaky):
    """It takes HOME_LOCK with the chance CARE, and now and then a lock that may not help."""
    section = Section(variable, rng.random() < 0.45, not is_flaky and rng.random() < 0.45)
    for lock in LOCKS:
        if rng.random() < (care if lock == home_lock else 0.15):
            shared = rng.random() < (0.15 if section.writes else 0.85)
            section.holds[lock] = "lock" if lock != LOCKS[-1] else "read" if shared else "write"
    return section


def generate(seed):
    rng = random.Random(seed)
    habits = {variable: (rng.choice(LOCKS), rng.choice((0.3, 0.7, 1))) for variable in VARIABLES}
    tests = []
    for index in range(rng.randint(4, 6)):
        pattern = rng.choice(PATTERNS) if rng.random() < 0.25 else ""
        sections = [random_section(rng, variable, *habits[variable], bool(pattern))
                    for variable in rng.sample(VARIABLES, rng.randint(1, 2))]
        tests.append(Test(f"t{index}", sections, pattern))
    return tests


def statements(test, section):
    name, value = f'"{section.variable}"', f'"{test.name}"'
    expected = f"Some({value})" if section.writes else "None"
    for lock, mode in section.holds.items():
        yield f"let _{lock.lower()} = {lock}.{mode}().unwrap();"
    if section.writes:
        yield f"env::set_var({name}, {value});"
    if section.sensitive:
        yield f"undisturbed &= env::var({name}).ok().as_deref() == {expected};"
    else:
        yield f"black_box(env::var_os({name}));"
    if section.writes:
        yield f"env::remove_var({name});"


def source(tests):
    """Compile it by its absolute path, in a folder of its own."""
    lines = [PRELUDE]
    for test in tests:
        lines += ["#[test]", f"fn {test.name}() {{", "    let mut undisturbed = true;"]
        for section in test.sections:
            lines += ["    {", *(f"        {line}" for line in statements(test, section)), "    }"]
        if test.pattern:
            lines.append(f'    assert!(!is_unlucky("{test.name}", b"{test.pattern}"));')
        lines += ["    assert!(undisturbed);", "}", ""]
    return "\n".join(lines)
