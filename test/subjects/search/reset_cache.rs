// One test empties a cache and fills it during its change. correct: it empties it again afterwards.
use std::{env, sync::Mutex};
static LOCK: Mutex<()> = Mutex::new(());
static MODE: Mutex<Option<bool>> = Mutex::new(None);
fn is_fast() -> bool {
    *MODE.lock().unwrap().get_or_insert_with(|| env::var("APP_MODE").is_ok())
}
mod tests {
    use super::*;
    #[test]
    fn a_default() {
        let _guard = LOCK.lock();
        assert!(!is_fast());
    }
    #[test]
    fn b_overrides() {
        let _guard = LOCK.lock();
        env::set_var("APP_MODE", "fast");
        *MODE.lock().unwrap() = None;
        let was_fast = is_fast();
        env::remove_var("APP_MODE");
        if cfg!(correct) {
            *MODE.lock().unwrap() = None;
        }
        assert!(was_fast);
    }
}
