//! Suites of libtest-mimic trials, each chosen by a filter: racy, locked, distinct or leaky.
use libtest_mimic::{Arguments, Trial};
use std::{env, sync::Mutex, thread};

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn trial(name: String, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        body();
        Ok(())
    })
}

fn overrides(variable: &str) {
    env::set_var(variable, "elsewhere");
    env::remove_var(variable);
}

fn reads_default(variable: &str) {
    assert!(env::var(variable).is_err(), "{variable} is set");
}

fn main() {
    // Each reader comes first and far from its writer, so a plain run passes.
    let mut trials = vec![
        trial("racy::reads_default".into(), || reads_default("APP_URL")).with_kind("config"),
        trial("leaky::reads_default".into(), || reads_default("APP_URL")),
        trial("locked::reads_default".into(), || {
            let _guard = ENV_LOCK.lock().unwrap();
            reads_default("APP_URL");
        }),
    ];
    for suite in ["racy", "leaky", "locked", "distinct"] {
        trials.extend((0..20).map(|number| {
            trial(format!("{suite}::own_{number}"), move || {
                let variable = format!("OWN_{number}");
                overrides(&variable);
                thread::spawn(move || reads_default(&variable)).join().unwrap();
            })
        }));
    }
    trials.extend([
        trial("racy::overrides".into(), || overrides("APP_URL")),
        trial("leaky::overrides".into(), || env::set_var("APP_URL", "elsewhere")),
        trial("locked::overrides".into(), || {
            let _guard = ENV_LOCK.lock().unwrap();
            overrides("APP_URL");
        }),
    ]);
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
