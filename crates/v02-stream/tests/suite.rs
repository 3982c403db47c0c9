//! The tests are in `testkit::suites`. This runs them on this stage's binary.

fn main() {
    testkit::suites::run(env!(concat!("CARGO_BIN_EXE_", env!("CARGO_PKG_NAME"))), 2);
}
