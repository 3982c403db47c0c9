//! Each stage's tests, written once. A stage runs its own suite and all the earlier ones.

use crate::{Scene, Stage};
use libtest_mimic::{Arguments, Trial};

/// A test's name and function.
type Test = (&'static str, fn(Scene));

/// Lists a file's tests. The compiler reports one that is left out as unused.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::suites::Test] = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}

mod v01;
mod v02;
mod v03;
mod v04;
mod v05;
mod v06;
mod v07;
mod v08;

const SUITES: &[&[&[Test]]] = &[
    v01::SUITE,
    v02::SUITE,
    v03::SUITE,
    v04::SUITE,
    v05::SUITE,
    v06::SUITE,
    v07::SUITE,
    v08::SUITE,
];

/// Parts of the names of tests that need a pseudo-terminal, signals or a Unix shell.
const UNIX_ONLY: [&str; 6] =
    ["::terminal::", "::typing::", "::screens::", "::shell::", "::signals::", "::unix_"];

/// The `main` of a stage's `tests/suite.rs`: runs the first `level` suites on `binary`.
pub fn run(binary: &str, level: usize) {
    crate::mcp::be_the_pipe_if_asked();
    let stage = Stage { binary: binary.into(), level };
    let trials =
        SUITES[..level].iter().copied().flatten().copied().flatten().map(|(path, test)| {
            let (name, stage) = (path.trim_start_matches("testkit::suites::"), stage.clone());
            let needs_unix = UNIX_ONLY.iter().any(|it| name.contains(it));
            // A real model, server or browser, or the other stages' binaries, which an export lacks.
            let is_opt_in =
                ["::live::", "::synapse::", "::chromium::", "::official::", "::workspace_"]
                    .iter()
                    .any(|it| name.contains(it));
            let trial = Trial::test(name, move || {
                test(Scene::new(&stage));
                Ok(())
            });
            trial.with_ignored_flag(is_opt_in || needs_unix && !cfg!(unix))
        });
    let mut arguments = Arguments::from_args();
    // These tests mostly wait for a child process.
    arguments.test_threads.get_or_insert(4);
    libtest_mimic::run(&arguments, trials.collect()).exit();
}
