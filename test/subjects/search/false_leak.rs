// A value race makes a test panic before it puts HOME back, which is no second cause.
#[cfg(test)]
mod tests {
    use std::env;
    struct Back(&'static str, Option<String>);
    impl Drop for Back {
        fn drop(&mut self) {
            match &self.1 {
                Some(v) => env::set_var(self.0, v),
                None => env::remove_var(self.0),
            }
        }
    }
    fn shelf() -> String {
        let home = env::var("HOME").unwrap();
        env::var("KETTLE_OTHER").ok();
        env::var("KETTLE_SHELF").unwrap_or(format!("{home}/shelf"))
    }
    #[test]
    fn a_restores_by_hand() {
        let home = env::var("HOME").unwrap();
        env::var("KETTLE_SHELF").ok();
        env::set_var("HOME", "/a");
        env::set_var("KETTLE_SHELF", "/a/own");
        assert_eq!(shelf(), "/a/own");
        env::remove_var("KETTLE_SHELF");
        assert_eq!(shelf(), "/a/shelf");
        env::set_var("HOME", home);
    }
    #[test]
    fn b_restores_in_a_guard() {
        let names = ["HOME", "KETTLE_OTHER", "KETTLE_SHELF"];
        let mut back: Vec<_> = names.iter().map(|k| Back(k, env::var(k).ok())).collect();
        back.reverse();
        for k in names {
            env::set_var(k, format!("/b/{k}"));
        }
        for _ in 0..3 {
            shelf();
        }
    }
}
