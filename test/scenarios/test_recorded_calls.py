"""What the library records of walks, the folder, the umask, children and its own limits."""
import os

import file_calls
import harness
import test_hosts
from recording import LOCKS_CUT, OVERRIDES_CUT, OWN_FOLDER, WORDS_CUT, Recording


class Files(test_hosts.HostScenario):
    def test_every_call_under_each_of_its_names(self):
        for flags in ((), ("-O2", "-D_FORTIFY_SOURCE=2"),
                      ("-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")):
            with self.subTest(flags):
                host = harness.build("hosts/file_calls.c", flags=(*flags, "-w", "-ldl"))
                recording = self.compare([host])
                file_calls.check_records(self, self.output, recording)
        self.assertNotIn(b"secret-file", self.trace.read_bytes())

    def test_values_tell_folders_and_masks_apart(self):
        recording = self.compare([harness.build("hosts/file_calls.c", flags=("-w", "-ldl"))])
        first = recording.of("path", "<cwd>")[0].value
        inward, back, *others = recording.of("chdir", "<cwd>")
        self.assertNotEqual(inward.value, first)
        self.assertEqual((inward.old_value, back.old_value, back.value),
                         (first, inward.value, first))
        failed = 4  # VALUE_FAILED
        self.assertEqual({(r.old_value, r.value) for r in others},
                         {(first, first), (first, failed)})
        first = recording.of("create", "<umask>")[0].value
        tight, back = recording.of("umask", "<umask>")
        self.assertNotIn(tight.value, (first, 0o77))
        self.assertEqual((tight.old_value, back.old_value, back.value), (first, tight.value, first))

    def test_a_host_that_runs_no_tests_records_none(self):
        host = harness.build("hosts/file_calls.c", flags=("-w", "-ldl"))
        ops = {record.op for record in self.compare([host, "plain"]).records}
        self.assertEqual(ops & set(file_calls.FILE_OPS), set())

    def awkwardly(self, how):
        return self.compare_subject("files_awkwardly.c", how, flags=("-ldl",))

    def test_a_thread_cancelled_in_open_is_still_followed(self):
        self.assertEqual(len(self.awkwardly("cancel").readers_of("HOST_VALUE")), 2)
        self.assertEqual(self.output, "unwound 1\n")

    def test_calls_from_a_signal_handler(self):
        self.assertTrue(self.awkwardly("interrupt").of("chdir"))

    def test_reads_from_many_stacks_stay_few_and_none_that_matters_is_lost(self):
        recording = self.awkwardly("flood")
        self.assertLess(len(recording.of("path")), 200)
        self.assertEqual(len([r for r in recording.of("path") if r.lifetimes]), 4)
        self.assertEqual((recording.counts["cycled"], recording.of("chdir")[0].flags), (0, 0))

    def test_a_childs_changes_are_not_its_parents(self):
        test_hosts.linux_only()
        recording = self.awkwardly("children")
        self.assertEqual(recording.of("chdir") + recording.of("umask"), [])
        starts = recording.of("spawn") + recording.of("exec")
        self.assertEqual([r.flags & OWN_FOLDER for r in starts], [OWN_FOLDER, 0])

    def test_a_thread_with_a_folder_of_its_own_shares_nothing(self):
        test_hosts.linux_only()
        recording = self.awkwardly("unshare")
        self.assertEqual(recording.of("chdir") + recording.of("path"), [])


class RustStd(harness.Scenario):
    def run_test(self, name, profile="debug", flags=(), env=None):
        binary = harness.build("hosts/std_calls.rs", profile, flags=flags)
        self.record([binary, "--exact", name], check=True,
                    env={"HOST_VALUE": "here", **(env or {})})
        return Recording(self.trace)

    def check_walks(self, *build, **options):
        for name, calls in (("walks", [10]), ("walks_once_the_first_entry_is_gone", [1, 1]),
                            ("copies_for_a_child", [1]), ("does_not_walk", [])):
            walks = self.run_test(name, *build, **options).of("walk", "")
            self.assertEqual([walk.calls for walk in walks], calls, name)

    def test_walks(self):
        self.check_walks()

    def test_walks_when_optimised_and_stripped(self):
        self.check_walks("release", ("-Cstrip=symbols",))

    def test_walks_when_std_is_a_library(self):
        test_hosts.linux_only()
        libraries = self.call(["rustc", "--print", "target-libdir"], check=True).stdout.strip()
        self.check_walks("debug", ("-Cprefer-dynamic",), env={"LD_LIBRARY_PATH": libraries})

    def test_the_locks_of_a_threads_creator_count_towards_the_limit(self):
        recording = self.run_test("starts_readers_under_many_locks")
        self.assertEqual([recording.of("getenv", f"UNDER_{name}")[0].flags & LOCKS_CUT
                          for name in ("12", "12_AND_5_OWN", "17")], [0, LOCKS_CUT, LOCKS_CUT])

    def test_the_folder(self):
        before, change, after = (r for r in self.run_test("uses_the_folder").records
                                 if r.name == "<cwd>")
        self.assertEqual([before.op, change.op, after.op], ["path", "chdir", "path"])
        self.assertEqual((before.value, after.value), (change.old_value, change.value))
        self.assertEqual(self.run_test("does_not_walk").of("path"), [])

    def test_only_a_child_sent_to_an_absolute_folder_has_its_own(self):
        recording = self.run_test("sends_children_to_folders")
        for op in "spawn", "exec":
            self.assertEqual([r.flags & OWN_FOLDER for r in recording.of(op)], [OWN_FOLDER, 0], op)

    def test_lock_words_past_the_limit_leave_a_flag(self):
        recording = self.run_test("changes_many_words")
        self.assertEqual([recording.of("getenv", name)[0].flags & WORDS_CUT
                          for name in ("FEW_WORDS", "MANY_WORDS")], [0, WORDS_CUT])


class Children(test_hosts.HostScenario):
    def test_started_by_descriptor(self):
        test_hosts.linux_only()
        host = harness.build("hosts/by_descriptor.c", flags=("-ldl",))
        stand_in = harness.build("hosts/by_descriptor.c",
                                 flags=(*test_hosts.LIBRARY_FLAGS, "-DSTAND_IN"))
        self.compare([host])
        recording = self.compare([host], beside=f"{{}}:{stand_in}")
        self.assertEqual(self.output, "-1 -1\nran\nran\n")
        self.assertEqual(len(recording.of("exec", os.path.realpath(host))), 3)
        self.assertEqual(len(recording.of("spawn", str(host))), 2)
        self.assertEqual(len(recording.readers_of("HOST_VALUE")), 6)
        self.assertEqual(self.report().blind_spots, [])


class Limits(test_hosts.HostScenario):
    def setUp(self):
        super().setUp()
        self.recording = self.compare_subject("limits.c", env=dict.fromkeys(os.environ))

    def test_a_seventeenth_lock_leaves_a_flag_while_it_is_held(self):
        self.assertEqual([self.recording.of("getenv", f"UNDER_{name}")[0].flags & LOCKS_CUT
                          for name in ("16", "17", "THE_17TH", "NONE")],
                         [0, LOCKS_CUT, LOCKS_CUT, 0])

    def test_a_childs_names_past_the_limit_leave_a_flag(self):
        self.assertEqual([r.flags & OVERRIDES_CUT for r in self.recording.of("spawn")],
                         [0, OVERRIDES_CUT])

    def test_init_and_destroy_each_end_a_lifetime(self):
        kinds = {"MUTEX": 4, "RWLOCK": 3, **({} if harness.DARWIN else {"SPIN": 3, "C11": 3})}
        for name, lives in kinds.items():
            reads = self.recording.of("getenv", name)
            self.assertEqual(len({read.lifetimes for read in reads} - {"", "0,"}), lives, reads)
            self.assertEqual(sum(r.calls for r in reads if r.lifetimes == reads[0].lifetimes), 2)
