// A home-made semaphore admits two tests at once.
use std::env;
use std::sync::{Condvar, Mutex};
static FREE_SEATS: Mutex<u32> = Mutex::new(SEATS);
static VACATED: Condvar = Condvar::new();
const SEATS: u32 = 2;
struct Seat;
fn take_seat() -> Seat {
    *VACATED.wait_while(FREE_SEATS.lock().unwrap(), |free| *free == 0).unwrap() -= 1;
    Seat
}
impl Drop for Seat {
    fn drop(&mut self) {
        *FREE_SEATS.lock().unwrap() += 1;
        VACATED.notify_one();
    }
}
#[test]
fn overrides_mode() {
    let _seat = take_seat();
    env::set_var("APP_MODE", "odd");
    assert_eq!(env::var("APP_MODE").unwrap(), "odd");
    env::remove_var("APP_MODE");
}
#[test]
fn reads_mode() {
    let _seat = take_seat();
    assert!(env::var_os("APP_MODE").is_none());
}
