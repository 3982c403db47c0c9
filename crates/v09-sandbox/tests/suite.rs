//! The tests are in `testkit::suites`. This runs the suites up to this stage's on its binary.

fn main() {
    testkit::suites::run(env!(concat!("CARGO_BIN_EXE_", env!("CARGO_PKG_NAME"))), 9);
}
