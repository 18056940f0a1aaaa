//! A thread that belongs to no test reads for both. In the recording it never finds APP_MODE unset.
use std::sync::mpsc::{channel, Sender};
use std::sync::{Barrier, OnceLock};
use std::{env, thread};

static QUESTIONS: OnceLock<Sender<Sender<bool>>> = OnceLock::new();
static MEETING: Barrier = Barrier::new(2);

#[used]
#[link_section = ".init_array"]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn start() {
        let (sender, questions) = channel::<Sender<bool>>();
        QUESTIONS.set(sender).unwrap();
        let answer = |to: Sender<bool>| to.send(env::var_os("APP_MODE").is_some()).unwrap();
        thread::spawn(move || questions.into_iter().for_each(answer));
    }
    start
};

fn is_set() -> bool {
    let (sender, answer) = channel();
    QUESTIONS.get().unwrap().send(sender).unwrap();
    answer.recv().unwrap()
}

fn meet_in_the_recording() {
    if env::var_os("ENVRACE_PLAN").is_none() {
        MEETING.wait();
    }
}

#[test]
fn asks() {
    meet_in_the_recording();
    let was_set = is_set();
    meet_in_the_recording();
    assert!(!was_set);
}

#[test]
fn sets() {
    env::set_var("APP_MODE", "odd");
    meet_in_the_recording();
    meet_in_the_recording();
    assert!(is_set());
    env::remove_var("APP_MODE");
}
