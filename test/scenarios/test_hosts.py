"""A host behaves as it does without the library, and is recorded all the same."""
import os
import sys

import harness
from recording import Recording

ENV = {"HOST_VALUE": "here", "LC_ALL": "C"}
LIBRARY_FLAGS = ("-shared", "-fPIC", "-ldl")


def linux_only():
    if harness.DARWIN:
        harness.skip("this host exists only on Linux")


class HostScenario(harness.Scenario):
    def compare(self, command, *, env=None, beside=None, status=0, **options):
        """Run COMMAND without and with the library; BESIDE is another preload, with {} for ours."""
        env = {**ENV, **(env or {})}
        alone = {harness.PRELOAD: beside.format("").strip(":")} if beside else {}
        native = self.call(command, env={**env, **alone}, **options)
        self.assert_status(native, status)
        preload = {harness.PRELOAD: (beside or "{}").format(harness.LIBRARY)}
        traced = self.call(command, env={**env, **preload}, **options)
        self.assertEqual((traced.status, traced.stderr), (native.status, native.stderr), command)
        self.assertEqual(traced.stdout.splitlines(), native.stdout.splitlines(), command)

        recording = Recording(self.trace)
        self.assertEqual((recording.counts["damaged"], recording.counts["lost"]), (0, 0))
        self.assertGreater(recording.counts["images"], 0)
        self.output = traced.stdout
        return recording

    def compare_subject(self, name, *arguments, flags=(), **options):
        recording = self.compare([harness.build(f"hosts/{name}", flags=flags), *arguments],
                                 **options)
        self.assertIn("HOST_VALUE", recording.names("getenv"))
        return recording

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


class Toolchains(HostScenario):
    def test_cargo_and_rustc(self):
        harness.require("cargo", "sh")
        self.write("Cargo.toml", '[package]\nname = "host"\nversion = "0.1.0"\nedition = "2021"\n')
        self.write("src/main.rs", 'fn main() { print!("{:?}", std::env::var("HOST_VALUE")); }')
        script = "rm -rf target && cargo run --quiet --offline && cksum target/debug/host"
        recording = self.compare(["sh", "-c", script], env={"CARGO_TARGET_DIR": None})
        self.assertIn("HOST_VALUE", recording.names("getenv"))
        self.assertIn('Ok("here")', self.output)

    def test_make_and_the_c_compiler(self):
        harness.require("make", "cc")
        self.write("a.c", "int b(void);\nint main(void) { int unused; return b(); }\n")
        self.write("b.c", "int b(void) { return 4; }\n")
        self.write("Makefile", "CFLAGS = -Wall\nrun: a\n\tcksum a; ./a\na: a.o b.o\n")
        recording = self.compare(["make", "-s", "-B", "-j2"], status=2)
        self.assertGreater(recording.counts["images"], 6)

    def test_git(self):
        harness.require("git", "sh")
        script = ("rm -rf r && git init -q -b main r && cd r && echo text >f && git add f && "
                  "git commit -q -m subject && git gc -q && git grep text && git log --stat")
        env = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER")
               for what, value in (("NAME", "test"), ("EMAIL", "test@example.org"),
                                   ("DATE", "1700000000 +0000"))}
        env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        recording = self.compare(["sh", "-c", script], env=env)
        self.assertIn("GIT_AUTHOR_NAME", recording.names("getenv"))

    def test_go_with_cgo(self):
        harness.require("go", "cc")
        self.write("main.go", """package main
// #include <stdlib.h>
import "C"
import ("fmt"; "os"; "os/exec")
func main() {
    done := make(chan string)
    for i := 0; i < 8; i++ {
        go func() { done <- C.GoString(C.getenv(C.CString("HOST_VALUE"))) }()
    }
    for i := 0; i < 8; i++ { fmt.Println(<-done) }
    os.Setenv("HOST_SET", "by go")
    out, err := exec.Command("sh", "-c", "echo $HOST_SET").Output()
    fmt.Println(string(out), err)
    defer func() { fmt.Println(recover()) }()
    var nowhere *int
    *nowhere = 1
}
""")
        self.call(["go", "build", "-o", "host", "main.go"], check=True,
                  env={"GOCACHE": harness.CACHE / "go", "CGO_ENABLED": "1"})
        self.assertIn("HOST_SET", self.compare(["env", "./host"]).names("setenv"))


class Interpreters(HostScenario):
    def test_bash(self):
        harness.require("bash")
        script = """
            export A=1; (unset A; echo ${A-gone}); echo $(printenv A) | tr 1 2
            TZ=UTC-3 printf '%(%H)T\\n' 0
            trap 'echo trapped' USR1; kill -USR1 $$
            yes | head -1; echo ${PIPESTATUS[@]}
            exec 3</dev/null; ls /dev/fd/; no-such-program; exit 7"""
        self.assertGreater(self.compare(["bash", "-c", script], status=7).counts["images"], 5)

    def test_python(self):
        script = """if 1:
            import concurrent.futures, multiprocessing, os, subprocess, time
            os.environ["TZ"] = "UTC-3"
            time.tzset()
            with multiprocessing.get_context("fork").Pool(2) as pool:
                print(pool.map(abs, [-1, -2]))
            echo = lambda n: subprocess.check_output(["sh", "-c", f"echo {n} $TZ"])
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                print(list(pool.map(echo, range(8))), time.localtime(0).tm_hour)
            print(os.system("exit 3"))
            subprocess.run(["no-such-program"])"""
        recording = self.compare([sys.executable, "-c", script], status=1)
        self.assertIn("TZ", recording.names("setenv"))

    def test_node(self):
        harness.require("node")
        script = """
            process.env.HOST_SET = "by node";
            console.log(require("child_process").execSync("echo $HOST_SET").toString());
            require("fs").promises.stat(".").then(() => {
                new (require("worker_threads").Worker)("console.log(process.env.HOST_VALUE)",
                                                       {eval: true});
                process.exitCode = 4;
            });"""
        self.assertIn("HOST_SET", self.compare(["node", "-e", script], status=4).names("setenv"))

    def test_java(self):
        harness.require("java", "javac")
        self.write("Host.java", """public class Host {
            static int descend(int depth) { return descend(depth + 1) + 1; }
            public static void main(String[] arguments) throws Exception {
                Thread thread = new Thread(() -> System.out.println(System.getenv("HOST_VALUE")));
                thread.start();
                thread.join();
                try { descend(0); } catch (StackOverflowError e) { System.out.println("deep"); }
                System.gc();
                System.exit(new ProcessBuilder("sh", "-c", "exit 6").start().waitFor());
            }
        }""")
        self.call(["javac", "Host.java"], check=True)
        self.assertGreater(self.compare(["java", "Host"], status=6).counts["threads"], 2)


class Neighbours(HostScenario):
    def test_sanitizers(self):
        linux_only()
        for compiler in ("gcc", "clang"):
            for sanitizer in ("address", "thread"):
                with self.subTest(compiler=compiler, sanitizer=sanitizer):
                    host = harness.build("hosts/plain.c", compiler=compiler,
                                         flags=(f"-fsanitize={sanitizer}",))
                    self.assertIn("HOST_SHARED", self.compare([host], status=7).names("setenv"))

    def test_a_second_preload_on_either_side(self):
        linux_only()
        other = harness.build("hosts/second_preload.c", flags=LIBRARY_FLAGS)
        for beside in (f"{other}:{{}}", f"{{}}:{other}"):
            with self.subTest(beside):
                self.compare_subject("plain.c", beside=beside, status=7)
                self.assertIn("made up", self.output)


class Awkward(HostScenario):
    def test_getenv_in_a_signal_handler(self):
        self.compare_subject("signal_handler.c")
        self.assertEqual(self.output, "wrong 0\n")

    def test_constructors_and_destructors(self):
        recording = self.compare_subject("early_and_late.c")
        self.assertIn("thread destructor 1", self.output)
        self.assertEqual(len(recording.readers_of("HOST_VALUE")), 3)

    def test_children_while_other_threads_load_libraries(self):
        plugin = harness.build("hosts/plugin.c", flags=LIBRARY_FLAGS)
        self.compare_subject("children_while_loading.c", plugin, flags=("-ldl",))

    def test_calls_that_cannot_block_do_not_wait_for_a_stopped_thread(self):
        linux_only()
        for name, output in (("stopped_world.c", "done\n"), ("bare_fork.c", "768\n" * 10)):
            with self.subTest(name):
                result = self.record([harness.build(f"hosts/{name}")], env=ENV)
                self.assertEqual((result.status, result.output), (0, output))

    def test_descriptors_signals_and_errno(self):
        self.compare_subject("process_state.c", flags=("-ldl",))

    def test_exits_and_signals_to_others(self):
        self.compare_subject("leaving.c")
        self.assertEqual(self.report().blind_spots, [])

    def test_the_smallest_thread_stack(self):
        self.compare_subject("smallest_stack.c")

    def test_coroutines_and_jumps(self):
        linux_only()
        self.compare_subject("coroutines.c")

    def test_cancellation_and_exceptions(self):
        self.compare_subject("unwinding.cc")
        self.assertEqual(self.output.count("unwound"), 5)

    def test_a_null_or_replaced_environ(self):
        self.compare_subject("odd_environ.c")

    def test_a_forked_child_frees_the_environ_that_it_inherited(self):
        for parent in "alone", "threaded":
            with self.subTest(parent):
                self.compare_subject("freed_environ.c", parent)
                self.assertEqual(self.output, "status 0\n")

    def test_another_library_at_the_same_address(self):
        linux_only()
        plugins = [harness.build("hosts/plugin.c", flags=(*LIBRARY_FLAGS, f"-DREADER={name}"))
                   for name in ("read_in_first", "read_in_other")]
        self.compare_subject("reused_address.c", *plugins, flags=("-ldl",))
        self.assertEqual(self.output, "same address 1\n")
        report = self.report()
        self.assertEqual(report.summary(), [("value", "HOST_SHARED")], str(report))
        functions = harness.functions_of(report.findings[0])
        self.assertEqual(functions & {"read_in_first", "read_in_other"}, {"read_in_other"})

    def test_random_calls_give_the_same_results(self):
        first = int(os.environ.get("SEED", 1))
        for seed in range(first, first + 20):
            with self.subTest(seed=seed):
                self.compare_subject("random_calls.c", str(seed))


class Crowds(HostScenario):
    def test_ten_thousand_threads(self):
        linux_only()
        recording = self.compare_subject("crowds.c", "threads", "10000")
        self.assertEqual(len(recording.readers_of("HOST_VALUE")), 10000)
        self.assert_clean(self.report())

    def test_two_thousand_processes(self):
        linux_only()
        recording = self.compare_subject("crowds.c", "processes", "2000")
        self.assertEqual(len(recording.readers_of("HOST_VALUE")), 2000)
        self.assert_clean(self.report())
