"""Edits a Rust suite as a report's `fix` sentence says, knowing nothing but that sentence."""
import re

NAMES = r"((?:(?:[\w:]+, )*[\w:]+ and )?[\w:]*\w)"
RESOURCE = r"(\w+|the working folder|the umask)"
SAVED = """
struct Saved(&'static str, Option<std::ffi::OsString>);
impl Drop for Saved {
    fn drop(&mut self) {
        match &self.1 {
            Some(old) => std::env::set_var(self.0, old),
            None => std::env::remove_var(self.0),
        }
    }
}
"""


def split(names):
    return re.split(", | and ", names)


class Suite:
    """Source in rustfmt's layout. `files` holds the suite, then the files that were split off."""

    def __init__(self, source):
        self.files = [source]

    def find(self, test, source=None):
        """A match of TEST: its `marks`, its `head` and its `body`."""
        *modules, name = test.split("::")
        source = source or self.files[0]
        start = source.index(f"mod {modules[-1]} ") if modules else 0
        return re.compile(rf"(?P<marks>(?:^ *#\[.*\n)+)(?P<head>( *)(?:async )?fn {name}\(.*\n)"
                          r"(?P<body>(?:.*\n)*?)\3}\n", re.MULTILINE).search(source, start)

    def edit(self, names, part, template):
        for test in split(names):
            found, source = self.find(test), self.files[0]
            self.files[0] = (source[:found.start(part)] + template.replace("...", found[part])
                             + source[found.end(part):])

    def hold(self, lock, mode, names):
        take = {None: "lock", "reading": "read", "writing": "write"}[mode]
        self.edit(names, "body",
                  f"let _held = crate::{lock}.{take}().unwrap_or_else(|e| e.into_inner());\n...")

    def call(self, function, names):
        self.edit(names, "body", f"let _held = crate::{function};\n...")

    def add_lock(self, names):
        self.files[0] += "static NEW_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());\n"
        self.hold("NEW_LOCK", None, names)

    def mark(self, names, attribute):
        self.edit(names, "marks", f"#[serial_test::{attribute}]\n...")

    def replace(self, old, new):
        self.files[0] = self.files[0].replace(old, new)

    def wrap(self, names, call):
        self.edit(names, "body", call.replace("...", "{\n...}") + ";\n")

    def restore(self, variable, names):
        self.files[0] += SAVED
        for test in split(names):
            locks = re.match(r"(?:(?:.*\n)* *let _\w+ = .*\n)?", self.find(test)["body"])[0]
            rest = self.find(test)["body"][len(locks):]
            self.edit(test, "body", f'{locks}let _saved = Saved("{variable}", '
                                    f'std::env::var_os("{variable}"));\n{rest}')

    def lock_once(self, lock, names):
        self.files[0] = re.sub(rf" *let _\w+ = {lock}\.lock.*\n", "", self.files[0])
        self.hold(lock, None, names)

    def set_up(self, variable, names):
        setting = re.search(rf'env::set_var\("{variable}".*\n', self.files[0])[0]
        self.edit(names, "body", f"{setting}...")
        self.restore(variable, names)

    def join(self, names):
        """The subject starts its thread in a statement of its own."""
        for test in split(names):
            self.edit(test, "body", re.sub(r"(start_\w+\(\));", r"\1.join().unwrap();",
                                           self.find(test)["body"]))

    def move_out(self, names):
        tests = re.findall(r"#\[test\]\nfn (\w+)", self.files[0])
        whole = self.files.pop()
        for kept in [set(tests) - set(split(names)), *([test] for test in split(names))]:
            source = whole
            for test in set(tests) - set(kept):
                source = source.replace(self.find(test, whole)[0], "")
            self.files.append(source)


STEPS = [
    (rf"hold one static Mutex in (?:both )?{NAMES}", Suite.add_lock),
    (rf"hold ([\w:]+)(?: for (reading|writing))? in {NAMES}", Suite.hold),
    (rf"call (\S+) and hold its lock in {NAMES}", Suite.call),
    (rf"take (\w+) just once in {NAMES}", Suite.lock_once),
    (rf"set (\w+) in {NAMES}, rather than .* restore it there", Suite.set_up),
    (rf"join the thread before {NAMES} ends", Suite.join),
    (rf"mark {NAMES} #\[(.*?)\]", Suite.mark),
    (r"replace (#\[.*?\]) with (#\[.*?\])", Suite.replace),
    (rf"wrap the body of {NAMES} in (temp_env::.*?\.\.\.\))", Suite.wrap),
    (rf"restore (\w+) before {NAMES} ends?", Suite.restore),
    (rf"stop changing {RESOURCE} in {NAMES}[,:].* to a file of its own",
     lambda suite, _, names: suite.move_out(names)),
]


def follow(source, sentences):
    """The files that SOURCE becomes. Each sentence must hold a step that is known."""
    suite = Suite(source)
    for sentence in sentences:
        # A list of names ends where the next clause starts.
        clauses = re.split(r", (?:and|or) (?=hold|mark|wrap|pass|give|stop|use|set)|; (?!0)",
                           sentence)
        steps = [(step, found) for clause in clauses for pattern, step in STEPS
                 if (found := re.match(pattern, clause))]
        if not steps:
            raise AssertionError(f"cannot follow: {sentence}")
        for step, found in steps:
            step(suite, *found.groups())
    return suite.files
