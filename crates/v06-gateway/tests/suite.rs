//! The tests are in `crates/tools/suites`. This runs them on this stage's binary.

fn main() {
    suites::run(env!(concat!("CARGO_BIN_EXE_", env!("CARGO_PKG_NAME"))), 6);
}
