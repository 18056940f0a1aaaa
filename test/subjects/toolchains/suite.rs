//! For every supported Rust. All names share their first 15 bytes, which is all that Linux keeps.
//! RACY_PORT races; LOCKED_PORT and SHARED_PORT are its correctly locked twins.
mod configuration_loader {
    use std::env;
    use std::sync::{Mutex, RwLock};

    static ENV_LOCK: Mutex<()> = Mutex::new(());
    static SETTINGS: RwLock<()> = RwLock::new(());

    fn change(name: &str) {
        env::set_var(name, "8080");
        env::remove_var(name);
    }

    #[test]
    fn changes_under_the_mutex() {
        let _held = ENV_LOCK.lock();
        change("RACY_PORT");
        change("LOCKED_PORT");
    }

    #[test]
    fn changes_under_the_rwlock() {
        let _held = SETTINGS.write();
        change("SHARED_PORT");
    }

    #[test]
    fn reads_under_the_mutex() {
        let _held = ENV_LOCK.lock();
        assert!(env::var_os("LOCKED_PORT").is_none());
    }

    #[test]
    fn reads_under_the_rwlock() {
        let _held = SETTINGS.read();
        assert!(env::var_os("SHARED_PORT").is_none());
    }

    #[test]
    fn reads_with_no_lock() {
        assert!(env::var_os("RACY_PORT").is_none());
    }
}
