"""A recorded suite with one known race, for the tests of formats, baselines and options."""
import shutil

import harness

SOURCE = harness.SUBJECTS / "output" / "suite.rs"
WRITER, READER = "overrides_the_socket", "uses_the_default"
HOSTILE = (b"::error::x\x1b[2J\xff\xe2\x80\xae\n::warning::y ##[error]z %0A,:&\"']]>"
           b"</script><img src=x onerror=\"document.title='ran'\"><!--")


def line_of(marker, source=SOURCE):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if marker in line)


class Reported(harness.Scenario):
    def record_suite(self, *variants, trace=None, tests=()):
        """Record suite.rs built with each of VARIANTS as a --cfg, from the folder it lies in."""
        flags = tuple(f"--cfg={variant}" for variant in variants)
        suite = harness.build(SOURCE, flags=flags)
        self.record([suite, "--test-threads=1", *tests], cwd=SOURCE.parent, check=True,
                    env={"ENVRACE_TRACE": trace or self.trace})

    def record_checkout(self, package="crates/my app", above=""):
        """Build and record suite.rs in a repository of its own, which is returned."""
        checkout = self.folder / "checkout"
        source = checkout / package / "src" / "suite.rs"
        source.parent.mkdir(parents=True, exist_ok=True)
        (checkout / ".git").mkdir(exist_ok=True)
        source.write_text(above + SOURCE.read_text())
        suite = harness.compile_to(checkout / "suite", source)
        self.record([suite, "--test-threads=1"], cwd=checkout / package, check=True,
                    env={"ENVRACE_TRACE": self.trace})
        return checkout

    def record_hostile_names(self):
        """A race in which the variable, a party and the program's path are all HOSTILE."""
        program = self.folder / "<b>\n::notice::\x1b[1m"
        shutil.copy(harness.build("output/named.c"), program)
        self.record([program, HOSTILE.replace(b"=", b""), HOSTILE], check=True)

    def reporter(self, *arguments, status=harness.RACES, **options):
        result = self.call([harness.REPORTER, *arguments], **options)
        self.assert_status(result, status)
        return result
