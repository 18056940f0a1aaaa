"""`envrace fix` on tests in macros, in another crate's style, and on a crowd of readers."""
from fixing import Project
from harness import CLEAN, RACES

MACRO = """
macro_rules! checks {
    ($($name:ident: $check:expr,)*) => {$(
        #[test]
        fn $name() {
            assert!($check);
        }
    )*};
}

mod inner {
    checks! {
        adds: 1 + 1 == 2,
        reads: std::env::var_os("MODE").is_none(),
    }
}

#[test]
fn writes() {
    std::env::set_var("MODE", "fast");
    std::env::remove_var("MODE");
}
"""


class Macros(Project):
    def test_the_macros_body_is_patched(self):
        self.write(MACRO)
        self.assert_says(self.fix("--apply"), CLEAN, "1 race is gone")
        self.assertIn("let _env_lock", self.first_line(r"\$name"))

    def test_every_test_that_it_writes_must_do_without_the_others(self):
        self.write(MACRO.replace("adds: 1 + 1 == 2", "zeals: crate::RAN.get().is_some()")
                   .replace("reads: ", "reads: crate::RAN.set(()).is_ok() && ")
                   + "static RAN: std::sync::OnceLock<()> = std::sync::OnceLock::new();\n")
        self.assert_says(self.fix(), RACES, "inner::zeals fails without the tests")
