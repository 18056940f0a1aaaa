mod functions {
    mod plain {
        use std::env;
        use std::sync::{Mutex, MutexGuard};

        static ENV_LOCK: Mutex<()> = Mutex::new(());

        fn lock_env() -> MutexGuard<'static, ()> {
            ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner())
        }

        #[test]
        fn empties_pool() {
            let _guard = lock_env();
            env::remove_var("POOL");
        }

        #[test]
        fn sets_pool() {
            let _guard = lock_env();
            env::set_var("POOL", "1");
            env::remove_var("POOL");
        }
    }

    mod in_cell {
        use std::{
            env,
            sync::{Mutex, OnceLock},
        };

        fn env_lock() -> &'static Mutex<()> {
            static LOCK: OnceLock<Mutex<()>> = OnceLock::new();
            LOCK.get_or_init(|| Mutex::new(()))
        }

        #[test]
        fn grows_pool() {
            let _guard = env_lock().lock().unwrap();
            env::set_var("POOL", "2");
            env::remove_var("POOL");
        }
    }

    mod lazy {
        use std::sync::LazyLock;
        use std::sync::Mutex;

        static ENV_LOCK: LazyLock<Mutex<()>> = LazyLock::new(|| Mutex::new(()));

        #[test]
        fn shrinks_pool() {
            let _guard = ENV_LOCK.lock().unwrap();
            std::env::set_var("POOL", "0");
            std::env::remove_var("POOL");
        }
    }

    #[test]
    fn has_no_pool() {
        assert!(std::env::var_os("POOL").is_none());
    }
}

mod hidden {
    use std::env;
    use std::sync::Mutex;

    fn with_tint(body: fn()) {
        static GATE: Mutex<()> = Mutex::new(());
        let _guard = GATE.lock().unwrap();
        env::set_var("TINT", "red");
        body();
        env::remove_var("TINT");
    }

    #[test]
    fn is_red() {
        with_tint(|| assert!(env::var_os("TINT").is_some()));
    }

    #[test]
    fn has_no_tint() {
        assert!(env::var_os("TINT").is_none());
    }
}

mod guards_more {
    use std::{env, sync::Mutex};

    static INVENTORY_PORT: Mutex<()> = Mutex::new(());
    static SETTINGS: Mutex<()> = Mutex::new(());

    #[test]
    fn binds_the_port() {
        let _guard = INVENTORY_PORT.lock().unwrap();
    }

    #[test]
    fn holds_the_port() {
        let _guard = INVENTORY_PORT.lock().unwrap();
        assert!(env::var_os("BACKLOG").is_none());
    }

    #[test]
    fn sets_backlog() {
        let _guard = SETTINGS.lock().unwrap();
        env::set_var("BACKLOG", "1");
        env::remove_var("BACKLOG");
    }
}

mod guards_a_static {
    use std::env;
    use std::sync::atomic::{AtomicU8, Ordering};
    use std::sync::Mutex;

    static INVENTORY_LOCK: Mutex<()> = Mutex::new(());
    static SETTINGS: Mutex<()> = Mutex::new(());
    static STOCK: AtomicU8 = AtomicU8::new(0);

    fn restock() {
        let _guard = INVENTORY_LOCK.lock().unwrap();
        STOCK.store(1, Ordering::Relaxed);
        assert!(env::var_os("DEPOT").is_none());
        assert_eq!(STOCK.swap(0, Ordering::Relaxed), 1);
    }

    #[test]
    fn restocks() {
        restock();
    }

    #[test]
    fn restocks_again() {
        restock();
    }

    #[test]
    fn sets_depot() {
        let _guard = SETTINGS.lock().unwrap();
        env::set_var("DEPOT", "1");
        env::remove_var("DEPOT");
    }
}

mod nested {
    use std::{env, sync::Mutex};

    static OUTER_ENV: Mutex<()> = Mutex::new(());
    static INNER_ENV: Mutex<()> = Mutex::new(());

    #[test]
    fn holds_both() {
        let _outer = OUTER_ENV.lock().unwrap();
        assert!(env::var_os("LAYER").is_none());
        let _inner = INNER_ENV.lock().unwrap();
    }

    #[test]
    fn sets_layer() {
        let _guard = INNER_ENV.lock().unwrap();
        env::set_var("LAYER", "1");
        env::remove_var("LAYER");
    }
}

mod leftover {
    use std::{env, sync::Mutex};

    static ENV_LOCK: Mutex<()> = Mutex::new(());

    #[test]
    fn finds_neither() {
        let _guard = ENV_LOCK.lock().unwrap();
        assert_eq!(env::var_os("DRAFT").or(env::var_os("DRAUGHT")), None);
    }

    #[test]
    fn leaves_two() {
        let _guard = ENV_LOCK.lock().unwrap();
        env::set_var("DRAFT", "1");
        env::set_var("DRAUGHT", "1");
    }
}

mod late {
    use std::{env, sync::Mutex};

    static ENV_LOCK: Mutex<()> = Mutex::new(());

    #[test]
    fn looks_before_it_locks() {
        assert!(env::var_os("PITCH").is_none());

        // Others change the pitch too.
        let _guard = ENV_LOCK.lock().unwrap();

        env::set_var("PITCH", "low");
        env::remove_var("PITCH");
    }

    #[test]
    fn raises_pitch() {
        let _guard = ENV_LOCK.lock().unwrap();
        env::set_var("PITCH", "high");
        env::remove_var("PITCH");
    }
}

mod per_call {
    use std::{env, sync::Mutex};

    static ENV_LOCK: Mutex<()> = Mutex::new(());

    fn select_gear(gear: &str) {
        let _guard = ENV_LOCK.lock().unwrap();
        env::set_var("GEAR", gear);
    }

    #[test]
    fn changes_down() {
        select_gear("low");
        let guard = ENV_LOCK.lock().unwrap();
        assert!(env::var_os("GEAR").is_some());
        drop(guard);
        env::remove_var("GEAR");
    }

    #[test]
    fn changes_up() {
        select_gear("high");
        env::remove_var("GEAR");
    }

    #[test]
    fn idles() {
        let _guard = ENV_LOCK.lock().unwrap();
        assert!(env::var_os("GEAR").is_none());
    }
}

mod discarded {
    use std::env;
    use std::sync::{Mutex, MutexGuard};

    static ENV_LOCK: Mutex<()> = Mutex::new(());

    fn lock_pace() -> Option<MutexGuard<'static, ()>> {
        ENV_LOCK.lock().ok()
    }

    #[test]
    fn drops_its_guard() {
        let _ = lock_pace();
        assert!(env::var_os("PACE").is_none());
    }

    #[test]
    fn sets_pace() {
        let _guard = lock_pace();
        env::set_var("PACE", "slow");
        env::remove_var("PACE");
    }
}

mod far_away {
    mod writers {
        use std::{env, sync::Mutex};

        static TIDE_LOCK: Mutex<()> = Mutex::new(());

        #[test]
        fn sets_tide() {
            let _guard = TIDE_LOCK.lock().unwrap();
            env::set_var("TIDE", "low");
            env::remove_var("TIDE");
        }
    }

    mod readers {
        use std::env;

        #[test]
        fn rows() {
            assert!(env::var_os("TIDE").is_none());
        }

        #[test]
        fn sails() {
            assert!(env::var_os("TIDE").is_none());
        }

        #[test]
        fn swims() {
            assert!(env::var_os("TIDE").is_none());
        }
    }
}
