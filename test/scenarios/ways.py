"""Running a scenario with namespaces and without, and seeing that every file stays as it was."""
import functools
import os
import shutil
import stat
import sys
from pathlib import Path

import harness

ORDINARY_USER = 4242
OWN_FILES = ("trace.bin", "report.json")


@functools.cache
def has_namespaces():
    return harness.call(["unshare", "--user", "--map-root-user", "--mount", "true"]).status == 0


def snapshot(folder, *, exact=False):
    """All that is in FOLDER. If EXACT, a file that was changed and put back differs too."""
    def describe(path):
        status = path.lstat()
        if path.is_symlink():
            return status.st_uid, os.readlink(path)
        if not path.is_file():
            return status.st_uid, stat.filemode(status.st_mode)
        return (status.st_uid, stat.filemode(status.st_mode), path.read_bytes(), status.st_mtime_ns,
                *((status.st_ino, status.st_nlink, status.st_ctime_ns) if exact else ()))

    return {str(path.relative_to(folder)): describe(path) for path in Path(folder).rglob("*")
            if path.name not in OWN_FILES}


class Way(harness.Scenario):
    """Its commands have a HOME of their own. in_each_way() sets the rest."""

    with_namespaces = True
    as_ordinary_user = False

    def setUp(self):
        super().setUp()
        if sys.platform != "linux":
            harness.skip("namespaces and seccomp are Linux's")
        if self.with_namespaces and not has_namespaces():
            harness.skip("this machine refuses namespaces")
        if self.as_ordinary_user and os.geteuid():
            harness.skip("only root can become another user")
        top = self.folder
        self.home, self.folder, self.programs = top / "home", top / "project", top / "programs"
        self.trace = self.folder / "trace.bin"
        for folder in self.home, self.folder, self.programs:
            folder.mkdir()
        self.top = top

    def reachable(self, program):
        """PROGRAM where an ordinary user can run it, which root's own folders may not allow."""
        if not self.as_ordinary_user or not isinstance(program, Path):
            return program
        if not program.is_relative_to(harness.BUILD) and not program.is_relative_to(harness.CACHE):
            return program
        for needed in program, harness.LIBRARY:
            if not (self.programs / needed.name).exists():
                shutil.copy(needed, self.programs)
        return self.programs / program.name

    def hand_over(self):
        """Give the files that the test has made to the user of its commands."""
        for path in (self.top, *self.top.rglob("*")) if self.as_ordinary_user else ():
            if path.lstat().st_uid != ORDINARY_USER:
                os.lchown(path, ORDINARY_USER, ORDINARY_USER)

    def call(self, command, *, env=None, outside=(), **options):
        """OUTSIDE starts the command, and may have namespaces even where that is refused them."""
        refusal = [] if self.with_namespaces else [harness.build("harm/refuse.c"), "namespaces"]
        command = [self.reachable(word) for word in (*outside, *refusal, *command)]
        if self.as_ordinary_user:
            self.hand_over()
            options.update(user=ORDINARY_USER, group=ORDINARY_USER, extra_groups=[])
        tools = {name: os.environ.get(name, Path.home() / folder)
                 for name, folder in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"))}
        return super().call(command, env={**tools, "HOME": self.home, **(env or {})}, **options)

    def files(self, **options):
        self.hand_over()
        return snapshot(self.folder, **options), snapshot(self.home, **options)


def in_each_way(*, ordinary_user=False):
    """Make test classes of a mixin: with namespaces and without, and perhaps as another user."""
    def define(mixin):
        module = sys.modules[mixin.__module__]
        for is_ordinary in (False, True) if ordinary_user else (False,):
            for has_them in True, False:
                name = (f"{mixin.__name__}{'With' if has_them else 'Without'}Namespaces"
                        f"{'AsUser' if is_ordinary else ''}")
                setattr(module, name, type(name, (mixin, Way), {
                    "__module__": module.__name__, "with_namespaces": has_them,
                    "as_ordinary_user": is_ordinary}))
        return mixin
    return define


def damage_in(report):
    """The files that each test is said to damage, with whether it removes them."""
    return {failure["test"]: {file["path"]: file["removed"] for file in failure["damage"]}
            for finding in report.findings for failure in finding["failures"]}


class WithFiles:
    """Gives a Way the files that a user would hate to lose."""

    def setUp(self):
        super().setUp()
        logs = (self.folder / f"logs/{number}" for number in range(3))
        for path in self.home / ".myapp/data", self.folder / "src/lib.rs", *logs:
            path.parent.mkdir(exist_ok=True)
            path.write_text("uncommitted work")
        (self.folder / "dev.db").write_text("rows")

    def harmless(self, function, *arguments, **options):
        before = self.files(exact=True)
        result = function(*arguments, **options)
        self.assertEqual(self.files(exact=True), before, str(result))
        return result
