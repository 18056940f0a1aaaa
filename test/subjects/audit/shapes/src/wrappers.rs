pub mod env {
    pub fn set_var(name: &str, value: &str) {
        std::env::set_var( // due: threaded
            name, value,
        );
    }
}
