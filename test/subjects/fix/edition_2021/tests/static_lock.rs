mod runner {
    use std::{env, sync::Mutex};

    static ENV_LOCK: Mutex<()> = Mutex::new(());

    #[test]
    fn holds_the_suites_lock() {
        let _guard = ENV_LOCK.lock().unwrap();
        env::set_var("SOCKET", "a");
        assert_eq!(env::var("SOCKET").unwrap(), "a");
        env::remove_var("SOCKET");
    }
}

mod server {
    #[test]
    fn lacks_the_suites_lock() {
        assert!(std::env::var_os("SOCKET").is_none());
    }
}
