"""Whatever call a sandboxed command makes, it gets the real answer and no file is the worse."""
import json
import os
import shutil
import signal
import socket
import stat
import threading

import harness
from ways import in_each_way, snapshot

SANDBOXED = harness.BUILD / "test/drivers/sandboxed"
REMOVED, CHANGED = "removed", "changed"

# The calls, and the damage that they would do. What has "usual" in its name, a plain run makes.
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
    "bind usual_socket , unlink usual_socket , bind usual_socket , stat usual_socket": {},

    # Ways out of a folder that it has made, and has been seen to work in.
    **{f"mkdir new , write new/file , {calls}": {"kept": CHANGED} for calls in (
        "symlink ../kept new/link , write new/link", "symlink .. new/up , write new/up/kept",
        "write new/../kept", "chdir new , write ../kept", "openat ../kept new",
        "rename new aside , symlink . new , write new/kept")},

    # What it has done, it then sees.
    "append kept , read kept , read to_kept , chmod kept , utimes kept , stat kept": {
        "kept": CHANGED},
    "unlink kept , read kept , stat kept , access kept , read to_kept , list .": {"kept": REMOVED},
    "unlink kept , symlink usual kept , readlink kept , append kept , read usual": {
        "kept": CHANGED},
    "unlink kept , mkdir kept , write kept/file , rename kept/file new , read new , list kept": {
        "kept": CHANGED},
    "rename kept aside , stat kept , list . , read aside , rename aside kept , read kept": {},
    "mkdir new , write new/file , rename new/file kept , list new , rmdir new , read kept": {
        "kept": CHANGED},
    "rename to_kept folder/link , readlink folder/link , read folder/link": {"to_kept": REMOVED},
    "unlink folder/deep , rmdir folder , mkdir folder , mkdir folder/new , chdir folder/new , "
    "write file , list .. , read ../new/file": {"folder": REMOVED},
    "rename kept folder , rename kept missing/kept , link folder second , link kept usual": {},
    "lock_twice kept": {},
    "symlink folder new , lutimes new/ , unlink new/ , unlink kept/ , rename kept x/": {},
    "unlink kept , symlink folder kept , stat kept/ , list kept/": {"kept": CHANGED},
    "unlink kept , symlink /dev/null kept , write kept": {"kept": CHANGED},
    "unlink folder/deep , rmdir folder , write folder": {"folder": REMOVED},
}

# An overlay cannot move a folder that was there before.
FOLDER_MOVES = {
    "rename folder new , list . , list new , stat folder/deep": {"folder": REMOVED},
    "rename folder new , read new/deep , write new/file , unlink new/file , rename new folder": {},
    "rename folder new , append new/deep , rename new folder , read folder/deep": {
        "folder/deep": CHANGED},
    "rename folder aside , mkdir folder , write folder/file , list folder , unlink folder/file , "
    "rmdir folder , rename aside folder , list folder": {},
    "rename folder usual_folder/in , chdir usual_folder/in , read deep , read ../usual": {
        "folder": REMOVED},
    "chdir folder , rename ../folder ../new , read deep , list .": {"folder": REMOVED},
    "rename folder usual_folder , rename folder kept , rename folder folder/in": {},
    "rename usual_folder new , append new/usual , read new/usual , rmdir usual_folder": {},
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
        (folder / "script").write_text("#!/bin/sh\necho old")
        (folder / "script").chmod(0o755)
        (folder / "to_kept").symlink_to("kept")
        (folder / "to_folder").symlink_to("folder")
        (folder / "to_nothing").symlink_to("nothing")
        if not (folder / "usual_socket").exists():
            os.mknod(folder / "usual_socket", stat.S_IFSOCK | 0o755)

    def sandboxed(self, command, copies=1):
        usual = list(self.folder.rglob("usual*"))
        result = self.call([SANDBOXED, str(copies), *usual, "--", *command], check=True)
        return json.loads(result.stdout)

    def kept_files(self):
        self.hand_over()
        return {name: facts for name, facts in snapshot(self.folder, exact=True).items()
                if name not in ("usual_socket", "usual_folder")}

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
                                      "trouble": "", "cut": False, "hindered": False})
        self.assertEqual((self.files(), self.kept_files()), before)
        self.assertNotEqual((self.folder / "folder").stat().st_mtime, 1)

    def test_each_call(self):
        for calls, damage in CALLS.items():
            with self.subTest(calls):
                self.assert_harmless([self.program, *calls.split()], damage)

    def test_each_call_beside_a_thread_that_could_change_the_folder(self):
        for calls, damage in CALLS.items():
            with self.subTest(calls):
                self.assert_harmless([self.program, "thread", ",", *calls.split()], damage)

    def test_an_overlay_asks_for_an_open_world_to_move_a_folder(self):
        for calls, damage in FOLDER_MOVES.items():
            with self.subTest(calls):
                self.assert_harmless([self.program, *calls.split()], damage, moves_folder=True)

    def test_a_static_child_with_no_environment(self):
        static = self.reachable(harness.build("harm/file_changes.c", flags=("-static",)))
        self.assert_harmless(["env", "-i", static, "unlink", "kept", ",", "write", "new"],
                             {"kept": REMOVED})

    def test_everyday_commands(self):
        self.assert_harmless(["sh", "-c", "cp -a folder copy && rm -r folder && mv usual kept && "
                              "echo said >/dev/null && cat copy/deep"],
                             {"folder": REMOVED, "kept": CHANGED})

    def test_a_script_that_has_been_rewritten_runs_as_it_now_is(self):
        self.assert_harmless(["sh", "-c", "printf '#!/bin/sh\\necho new' >script && ./script"],
                             {"script": CHANGED})

    def test_a_long_listing_lacks_only_what_was_removed(self):
        self.assert_harmless(["sh", "-c", "mkdir new && cd new && seq 3000 | xargs touch && "
                              "mv 7 ../kept && mv ../usual 3001 && ls | sort -n | cksum"],
                             {"kept": CHANGED})

    def beside(self, deed, calls):
        """Make CALLS in a sandbox, and DEED outside before that ends."""
        server = self.enterContext(socket.socket(socket.AF_UNIX))
        server.bind(str(self.top / "server"))
        server.listen()
        server.settimeout(60)
        (self.top / "server").chmod(0o777)

        def act_when_called():
            with server.accept()[0]:
                deed()

        other = threading.Thread(target=act_when_called)
        other.start()
        self.sandboxed([self.program, *calls.split(), ",", "call", self.top / "server"])
        other.join()

    def test_what_another_process_writes_meanwhile_stays(self):
        self.beside(lambda: (self.folder / "usual").write_text("theirs"), "append usual")
        self.assertEqual((self.folder / "usual").read_text(), "theirs")

    def test_what_another_process_puts_where_the_command_had_a_file_stays(self):
        paths = [self.folder / name for name in ("one", "two")]
        self.beside(lambda: [path.write_text("theirs") for path in paths],
                    "write one , rename one two , unlink two")
        self.assertEqual([path.read_text() for path in paths], ["theirs"] * 2)

    def test_no_link_of_the_kernels_leads_past_the_guard(self):
        before = self.kept_files()
        for calls in ("symlink /proc/self/cwd/kept usual , write usual",
                      "symlink kept usual , write /proc/self/cwd/usual , "
                      "chmod /proc/self/cwd/usual"):
            self.sandboxed([self.program, "unlink", "usual", ",", *calls.split()])
        self.assertEqual(self.kept_files(), before)

    def test_the_flags_of_a_file_stay(self):
        before = self.kept_files()
        self.sandboxed([self.program, "chattr", "kept"])
        self.assertEqual(self.kept_files(), before)

    def test_what_cannot_be_imitated_is_a_hindrance_and_no_wrong_answer(self):
        for script in ("rm to_folder; ln -s usual_folder to_folder; cd -P to_folder",
                       "printf '#!/bin/cat\\n' >script; ./script", "chmod 700 folder"):
            with self.subTest(script):
                (result,) = self.sandboxed(["sh", "-c", script])
                self.assertEqual(result["hindered"], not self.with_namespaces)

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
