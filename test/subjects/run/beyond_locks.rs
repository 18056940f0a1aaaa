// Races that no lock in a test's first line cures.

mod cached {
    use std::{env, sync::OnceLock};

    fn root() -> &'static str {
        static ROOT: OnceLock<String> = OnceLock::new();
        ROOT.get_or_init(|| env::var("ROOT").unwrap_or_else(|_| "/var".into()))
    }

    #[test]
    fn overrides_the_root() {
        env::set_var("ROOT", "/scratch");
        assert_eq!(root(), "/scratch");
        env::remove_var("ROOT");
    }

    #[test]
    fn root_is_absolute() {
        assert!(root().starts_with('/'));
    }
}

mod leftover {
    use std::env;

    #[test]
    fn creates() {
        env::set_var("UNCHECKED", "1");
    }

    #[test]
    fn renames() {
        assert!(env::var_os("UNCHECKED").is_some());
    }
}

mod once {
    use std::{env, sync::Once};

    fn set_up() {
        static DONE: Once = Once::new();
        DONE.call_once(|| env::set_var("VERBOSE", "1"));
    }

    #[test]
    fn is_quiet() {
        assert!(env::var_os("VERBOSE").is_none());
    }

    #[test]
    fn sets_up() {
        set_up();
    }
}

mod worker {
    use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};
    use std::{env, thread};

    const STARTED: u8 = 1;
    const DUE: u8 = 2;
    const DONE: u8 = 3;
    static STAGE: AtomicU8 = AtomicU8::new(0);
    static SAW_IT: AtomicBool = AtomicBool::new(false);

    fn wake_the_worker() -> bool {
        STAGE.compare_exchange(STARTED, DUE, SeqCst, SeqCst).is_ok()
    }

    fn await_stage(stage: u8) {
        while STAGE.load(SeqCst) != stage {
            thread::yield_now();
        }
    }

    #[test]
    fn a_starts_the_worker() {
        STAGE.store(STARTED, SeqCst);
        thread::spawn(|| {
            await_stage(DUE);
            SAW_IT.store(env::var_os("JOURNAL").is_some(), SeqCst);
            STAGE.store(DONE, SeqCst);
        });
    }

    #[test]
    fn b_lets_it_finish() {
        if wake_the_worker() {
            await_stage(DONE);
        }
    }

    #[test]
    fn c_moves_the_journal() {
        wake_the_worker();
        env::set_var("JOURNAL", "/two");
        assert!(!SAW_IT.load(SeqCst));
        env::remove_var("JOURNAL");
    }
}
