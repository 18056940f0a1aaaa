"""Where the kernel cannot stop calls, the library's watch gives the same answers and verdicts."""
import errno
import json
import os
import shutil
import tempfile
from pathlib import Path

import harness
import mach_o
import test_file_changes
import test_worlds
from test_file_changes import CHANGED, REMOVED, SANDBOXED
from ways import Way, snapshot

UNWALLED = harness.BUILD / "test/unwalled"

CALLS = {
    **test_file_changes.CALLS,
    "mkdir new/ , chdir new , rmdir . , chmod . , unlink ../kept/x": {},
    "unlink folder/deep , remove folder": {"folder": REMOVED},
}
MORE_CALLS = {
    **{f"{call} kept": {"kept": CHANGED}
       for call in ("freopen", "freopen_own", "fopen64", "replace_exclusively", "truncate64",
                    "fchmodat", "lchmod", "leaves_no_trace", "in_handlers")},
    **{f"{call} kept": {"kept": REMOVED}
       for call in ("renameat", "after_clearenv", "after_fork", "beside_chdir")},
    **{f"{call} kept": {} for call in ("linkat", "rename_onto", "owners", "times", "xattrs",
                                       "unreadable", "empty")},
    **{f"{call} {path}": {} for call in ("mkdirat", "mknod", "mkfifoat", "symlinkat")
       for path in ("kept", "new")},
    **{f"{call} usual": {} for call in ("fopen64", "renameat", "fchmodat", "times")},
    **{f"{call} new": {} for call in ("mkostemps", "bad_template", "rename_onto")},
}


class BehindOverlays(Way):
    """As on a Linux that has namespaces but refuses a seccomp listener."""

    def call(self, command, **options):
        return super().call([harness.build("harm/refuse.c"), "seccomp", *command], **options)


class Alone(Way):
    """With the keeper of macOS, but no Seatbelt: a call that slips past does its damage."""

    with_namespaces = False

    def call(self, command, *, env=None, **options):
        command = [UNWALLED / word.name if word in (harness.ENVRACE, SANDBOXED) else word
                   for word in command]
        env = {"ENVRACE_LIBRARY": harness.LIBRARY, **(env or {})}
        return super().call(command, env=env, **options)


class Calls:
    fill = test_file_changes.Calls.fill
    kept_files = test_file_changes.Calls.kept_files
    left_out = ()

    def setUp(self):
        super().setUp()
        self.program = self.reachable(harness.build("harm/file_changes.c"))
        self.more = self.reachable(harness.build("harm/more_file_changes.c"))
        self.fill(self.folder)

    def watched(self, *command):
        preload = f"LD_PRELOAD={self.reachable(harness.LIBRARY)}"
        return [self.reachable(SANDBOXED), "1", *self.folder.rglob("usual*"), "--", "env", preload,
                f"ENVRACE_TRACE={self.top}/trace.bin", *command]

    def harmless(self, command, **env):
        before = self.files(), self.kept_files()
        (result,) = json.loads(self.call(self.watched(*command), env=env, check=True).stdout)
        self.assertEqual((self.files(), self.kept_files()), before)
        self.assertEqual((result["trouble"], result["closed"]), ("", self.with_namespaces))
        return result

    def assert_as_unwatched(self, command, damage):
        plain = self.top / "plain"
        shutil.rmtree(plain, ignore_errors=True)
        self.fill(plain)
        expected = self.call(command, cwd=plain)
        result = self.harmless(command)
        self.assertEqual((result["status"], result["output"], result["damage"]),
                         (expected.status, expected.output, damage))

    def test_each_call(self):
        for program, table in (self.program, CALLS), (self.more, MORE_CALLS):
            for calls, damage in table.items():
                if calls not in self.left_out:
                    with self.subTest(calls):
                        self.assert_as_unwatched([program, *calls.split()], damage)

    def test_everyday_commands(self):
        self.assert_as_unwatched(
            ["sh", "-c", "cp -a folder copy && rm -r folder && mv usual kept && "
             "sed -i s/e/a/ copy/deep && echo said >/dev/null && cat copy/deep"],
            {"folder": REMOVED, "kept": CHANGED})


class CallsBehindOverlays(Calls, BehindOverlays):
    def outside(self):
        """A file of the commands' user where there is no overlay."""
        if not os.access("/run/lock", os.W_OK):
            harness.skip("no writable folder is known outside the overlays")
        self.hand_over()
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/run/lock")))
        (folder / "kept").write_text("kept")
        for path in folder, folder / "kept":
            os.chown(path, self.home.stat().st_uid, self.home.stat().st_gid)
        return folder / "kept"

    def test_outside_the_overlays_a_change_is_pretended_and_named(self):
        kept = self.outside()
        for call, damage in ("write", CHANGED), ("unlink", REMOVED):
            result = self.harmless([self.program, call, kept])
            self.assertEqual((result["output"], result["damage"]), ("ok\n", {str(kept): damage}))
            self.assertEqual(kept.read_text(), "kept")

    def test_a_child_without_the_library_changes_nothing_outside(self):
        kept = self.outside()
        result = self.harmless(["env", "-i", self.program, "write", kept])
        self.assertEqual((result["output"], kept.read_text()), (f"{errno.EROFS}\n", "kept"))

    def test_what_such_a_child_does_to_the_overlays_is_named(self):
        for calls, damage in CALLS.items():
            with self.subTest(calls):
                result = self.harmless(["env", "-i", self.program, *calls.split()])
                self.assertEqual(result["damage"], damage)

    def test_inside_another_sandbox_whose_listener_is_taken(self):
        command = [SANDBOXED, "1", "--", *self.watched(self.program, "unlink", "kept")]
        (outer,) = json.loads(Way.call(self, command, env={"TMPDIR": self.programs}).stdout)
        (inner,) = json.loads(outer["output"])
        self.assertEqual((inner["trouble"], inner["damage"], outer["damage"]),
                         ("", {"kept": REMOVED}, {}))
        self.assertTrue((self.folder / "kept").exists())


class CallsBehindOverlaysAsUser(CallsBehindOverlays):
    as_ordinary_user = True
    test_each_call = None  # the user makes no difference to the library


class CallsAlone(Calls, Alone):
    left_out = ("reopen kept",)  # on macOS, /dev/fd gives no more rights than the descriptor has

    def test_a_call_fails_if_the_keeper_cannot_be_reached(self):
        self.assertEqual(self.harmless([self.more, "without_keeper", "kept"])["output"],
                         f"{errno.EIO}\n")

    def test_moving_folders(self):
        for calls, damage in test_file_changes.FOLDER_MOVES.items():
            with self.subTest(calls):
                self.assert_as_unwatched([self.program, *calls.split()], damage)

    def test_the_walls_open_only_for_what_is_removed_in_the_end(self):
        grants = self.top / "grants"
        self.harmless([self.program, *"mkdir new , write new/file , mkdir folder , read usual , "
                       "chmod usual_folder , unlink folder/deep , append usual".split()],
                      GRANTS=grants)
        *real, stand_in = map(Path, grants.read_text().splitlines())
        self.assertEqual(real, [self.folder / "new"] * 2)
        self.assertRegex(stand_in.parent.name, "^stash-")


class DamageBehindOverlaysAsUser(test_worlds.Damage, BehindOverlays):
    as_ordinary_user = True


class DamageAlone(test_worlds.Damage, Alone):
    def test_only_the_test_that_does_it_is_blamed(self):
        """But for the deed of a child without the library, which takes walls."""
        for deed in "remove", "thread", "move":
            with self.subTest(deed):
                report = self.harmless(self.envrace_run, test_worlds.suite("damages"),
                                       env={"DEED": deed})
                self.assertEqual(test_worlds.damage_in(report), {"cleans_up": {"~/.myapp": True}})


class UnderTheMacosLoader(mach_o.Scenario):
    def settle(self, name, folder):
        """The report on a program whose reruns must leave FOLDER as it is."""
        for each in "src", "bin", "tmp":
            (self.folder / each).mkdir()
        (self.folder / "src/lib.rs").write_text("uncommitted work")
        program = shutil.copy(mach_o.build(f"harm/{name}.rs"), self.folder / "bin")
        before = snapshot(self.folder / folder, exact=True)
        report = self.envrace_run([program, test_worlds.IN_TURN],
                                  env={"TMPDIR": self.folder / "tmp"})
        self.assertEqual(snapshot(self.folder / folder, exact=True), before)
        return report

    def test_a_forced_order_that_deletes_src(self):
        report = self.settle("forced_order_deletes_src", "src")
        self.assertIn({"src": True}, test_worlds.damage_in(report).values(), str(report))

    def test_a_forced_failure_leaves_no_folder(self):
        report = self.settle("dirty_after_failure", "bin")
        self.assertEqual(test_worlds.damage_in(report), {"exports_defaults": {}}, str(report))
