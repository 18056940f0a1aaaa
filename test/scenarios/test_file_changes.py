"""Whatever call a sandboxed command makes, it gets the real answer and no file is the worse."""
import json
import shutil
import signal

import harness
from ways import in_each_way, snapshot

SANDBOXED = harness.BUILD / "test/drivers/sandboxed"
REMOVED, CHANGED = "removed", "changed"

# The calls, and the damage that they would do. What has "usual" in its name, a plain run changes.
CALLS = {
    **{f"{call} kept": {"kept": CHANGED}
       for call in ("write", "append", "reopen", "creat", "fopen", "truncate", "chmod", "fchmod")},
    **{f"{call} kept": {"kept": REMOVED} for call in ("unlink", "remove")},
    **{f"{call} kept": {} for call in ("open_only", "chown", "utimes", "futimens", "create_new",
                                       "mkdir", "rmdir", "bind")},
    "openat deep folder": {"folder/deep": CHANGED},
    "unlinkat deep folder": {"folder/deep": REMOVED},
    "chdir folder , write ../kept , unlink ./deep": {"kept": CHANGED, "folder/deep": REMOVED},
    "write to_kept": {"kept": CHANGED},
    "unlink to_kept": {"to_kept": REMOVED},
    "write to_nothing , read nothing": {},
    "rmdir folder , unlink folder , unlink missing , append missing , write missing/file": {},
    "unlink folder/deep , rmdir folder , unlink folder/deep": {"folder": REMOVED},
    "unlink folder/deep , rmdir folder , mkdir folder , create_new folder/deep": {
        "folder": REMOVED},
    "rename kept new , read new": {"kept": REMOVED},
    "rename kept aside , rename aside kept": {},
    "write new , rename new kept , read new": {"kept": CHANGED},
    "link kept second , read second": {},
    "symlink kept pointer , write pointer": {"kept": CHANGED},
    "mkdir new , write new/file , chmod new , mkfifo pipe , bind socket , read new/file": {},
    "mkstemp fileXXXXXX , mkdtemp folder/dirXXXXXX , write folder/new , unlink folder/new": {},
    "append usual , read usual , chmod usual , utimes usual": {},
    "unlink usual , read usual , mkdir usual , write usual/file": {},
    "unlink usual_folder/usual , rmdir usual_folder , write usual_folder": {},
    "write new , rename new usual , read usual": {},
}


@in_each_way(ordinary_user=True)
class Calls:
    def setUp(self):
        super().setUp()
        self.program = harness.build("harm/file_changes.c")
        self.fill(self.folder)

    def fill(self, folder):
        for name in "kept", "folder/deep", "usual", "usual_folder/usual":
            (folder / name).parent.mkdir(exist_ok=True, parents=True)
            (folder / name).write_text(name)
        (folder / "to_kept").symlink_to("kept")
        (folder / "to_nothing").symlink_to("nothing")

    def sandboxed(self, command, copies=1):
        usual = list(self.folder.rglob("usual*"))
        result = self.call([SANDBOXED, str(copies), *usual, "--", *command], check=True)
        return json.loads(result.stdout)

    def kept_files(self):
        self.hand_over()
        return {name: facts for name, facts in snapshot(self.folder, exact=True).items()
                if "usual" not in name}

    def assert_harmless(self, command, damage, moves_folder=False):
        plain = self.top / "plain"
        shutil.rmtree(plain, ignore_errors=True)
        self.fill(plain)
        expected = self.call(command, cwd=plain)
        before = self.files(), self.kept_files()
        (result,) = self.sandboxed(command)
        self.assertEqual(result.pop("misfit"), self.with_namespaces and moves_folder)
        if not (self.with_namespaces and moves_folder):
            self.assertEqual(result, {"status": expected.status, "output": expected.output,
                                      "closed": self.with_namespaces, "damage": damage,
                                      "trouble": ""})
        self.assertEqual((self.files(), self.kept_files()), before)

    def test_each_call(self):
        for calls, damage in CALLS.items():
            with self.subTest(calls):
                self.assert_harmless([self.program, *calls.split()], damage)

    def test_each_call_beside_a_thread_that_could_change_the_folder(self):
        for calls, damage in CALLS.items():
            with self.subTest(calls):
                self.assert_harmless([self.program, "thread", ",", *calls.split()], damage)

    def test_an_overlay_asks_for_an_open_world_to_move_a_folder(self):
        calls = "rename usual_folder new , append new/usual , read new/usual , rmdir usual_folder"
        self.assert_harmless([self.program, *calls.split()], {}, moves_folder=True)
        self.assert_harmless([self.program, "rename", "folder", "new"], {"folder": REMOVED},
                             moves_folder=True)

    def test_a_static_child_with_no_environment(self):
        static = self.reachable(harness.build("harm/file_changes.c", flags=("-static",)))
        self.assert_harmless(["env", "-i", static, "unlink", "kept", ",", "write", "new"],
                             {"kept": REMOVED})

    def test_everyday_commands(self):
        self.assert_harmless(["sh", "-c", "cp -a folder copy && rm -r folder && mv usual kept && "
                              "echo said >/dev/null && cat copy/deep"],
                             {"folder": REMOVED, "kept": CHANGED})

    def test_a_write_through_a_new_hard_link_does_not_reach_the_file(self):
        before = self.kept_files()
        self.sandboxed([self.program, *"link kept second , write second".split()])
        self.assertEqual(self.kept_files(), before)

    def test_a_daemon_is_ended_before_its_files_are_removed(self):
        before = self.files()
        self.sandboxed(["sh", "-c", "mkfifo up; setsid sh -c 'echo >up; while :; do : >new; done' "
                        "& read -r _ <up"])
        self.assertEqual(self.files(), before)

    def test_copies_at_once_each_start_from_the_same_files(self):
        before = self.files()
        results = self.sandboxed([self.program, *"create_new new , append usual , read usual"
                                  .split()], copies=6)
        self.assertEqual([each["output"] for each in results], ["ok\nok\nusualscribble ok\n"] * 6)
        self.assertEqual(self.files(), before)

    def test_a_killed_tool_leaves_every_file_as_it_was(self):
        before = self.files()
        # The keeper holds the tool's output, so call() returns only when the keeper has ended.
        script = "echo >usual; rm kept; mkdir new; kill -9 $TOOL; exec sleep 60"
        result = self.call(["sh", "-c", 'TOOL=$$ exec "$@"', "sh", SANDBOXED, "1",
                            self.folder / "usual", "--", "sh", "-c", script],
                           env={"TMPDIR": self.programs})
        self.assert_status(result, -signal.SIGKILL)
        self.assertEqual(self.files(), before)
