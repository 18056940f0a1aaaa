// A value race fails a test that also starts a child, which does nothing with the variable.
#[cfg(test)]
mod tests {
    use std::env;
    fn with_mode(mode: &str, body: impl FnOnce()) {
        let old = env::var_os("KETTLE_MODE");
        env::set_var("KETTLE_MODE", mode);
        body();
        match old {
            Some(v) => env::set_var("KETTLE_MODE", v),
            None => env::remove_var("KETTLE_MODE"),
        }
    }
    #[test]
    fn a_reads_then_starts_true() {
        let mut seen = None;
        with_mode("steep", || {
            seen = env::var("KETTLE_MODE").ok();
            std::process::Command::new("/bin/true").status().unwrap();
        });
        assert_eq!(seen.as_deref(), Some("steep"));
    }
    #[test]
    fn b_sets() {
        with_mode("boil", || ());
    }
}
