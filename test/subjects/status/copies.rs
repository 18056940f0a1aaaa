//! A thread copies the environment `beside` a write, or is joined `before` it.
use std::{env, thread};

fn main() {
    let mut copier = Some(thread::spawn(|| env::vars().count()));
    if env::args().any(|word| word == "before") {
        copier.take().unwrap().join().unwrap();
    }
    env::set_var("MODE", "fast");
    copier.map(|thread| thread.join());
}
