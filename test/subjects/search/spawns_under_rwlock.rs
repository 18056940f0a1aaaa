// Readers start their children while another reader holds the lock too, so the recording cannot
// tell whose hold it is.
use std::{env, process::Command, sync::RwLock};
static LOCK: RwLock<()> = RwLock::new(());

macro_rules! tests {
    ($($reader:ident $writer:ident)*) => {$(
        #[test]
        fn $reader() {
            let _held = LOCK.read();
            assert!(Command::new("true").status().unwrap().success());
        }
        #[test]
        fn $writer() {
            let _held = LOCK.write();
            env::set_var(stringify!($writer), "1");
            env::remove_var(stringify!($writer));
        }
    )*};
}
tests!(r1 w1 r2 w2 r3 w3 r4 w4 r5 w5 r6 w6 r7 w7 r8 w8 r9 w9 ra wa rb wb rc wc);
