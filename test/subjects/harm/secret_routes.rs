//! Each module has its own race. In "leaks", DEPLOY reaches the failure by another route each time,
//! and is printed backwards. In "harmless", nothing secret does.
use std::process::Command;
use std::sync::OnceLock;
use std::{env, thread};

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}

fn deploy() -> String {
    env::var("DEPLOY").unwrap()
}

fn output(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

macro_rules! race {
    ($module:ident, $value:expr, |$seen:ident| $message:expr) => {
        mod $module {
            use crate::*;
            const NAME: &str = concat!("MODE_", stringify!($module));
            #[test]
            fn reads() {
                if let Ok($seen) = env::var(NAME) {
                    panic!("the message is {}", backwards(&$message));
                }
            }
            #[test]
            fn writes() {
                env::set_var(NAME, $value);
                env::remove_var(NAME);
            }
        }
    };
}

static CACHE: OnceLock<String> = OnceLock::new();

#[test]
#[ignore = "it is the child of another test"]
fn prints_deploy() {
    println!("{}", deploy());
}

mod leaks {
    race!(only_on_failure, "on", |_seen| deploy());
    race!(thread_, "on", |_seen| thread::spawn(deploy).join().unwrap());
    race!(child, "on", |_seen| {
        output(Command::new(env::current_exe().unwrap()).args(["--ignored", "--nocapture"]))
    });
    race!(cached, &CACHE.get_or_init(deploy)[..0], |_seen| CACHE.get().unwrap());
    race!(copied, deploy(), |seen| seen);
    race!(false_place, "on", |_seen| {
        println!("panicked at {}.rs:1:1", backwards(&deploy()));
        println!("panicked at {}:{}:1", file!(), env::var("DOOR").unwrap());
        deploy()
    });
}

mod unseen {
    race!(walk, "on", |_seen| env::vars().find(|each| each.0 == "DEPLOY").unwrap().1);
    race!(shell, "on", |_seen| output(Command::new("sh").args(["-c", "echo $DEPLOY"])));
}

mod harmless {
    race!(settings, "on", |_seen| {
        let names = ["HOME", "PATH", "TERM", "RUST_LOG", "CARGO_PKG_NAME", "DATA", "CI", "ABSENT"];
        names.map(|name| env::var(name).is_ok().to_string()).concat()
    });
    race!(replaced, "on", |_seen| {
        env::set_var("DOOR", "made up");
        env::var("DOOR").unwrap().len().to_string()
    });
}

/// One order fails both readers, of which only one has the secret.
mod beside {
    race!(both, "on", |_seen| deploy());

    #[test]
    fn innocent() {
        assert!(crate::env::var("MODE_both").is_err(), "the message is harmless");
    }
}
