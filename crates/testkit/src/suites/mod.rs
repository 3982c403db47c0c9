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
pub mod v09;

const SUITES: &[&[&[Test]]] = &[
    v01::SUITE,
    v02::SUITE,
    v03::SUITE,
    v04::SUITE,
    v05::SUITE,
    v06::SUITE,
    v07::SUITE,
    v08::SUITE,
    v09::SUITE,
];

/// Parts of the names of tests that need a pseudo-terminal, signals or a Unix shell.
const UNIX_ONLY: [&str; 6] =
    ["::terminal::", "::typing::", "::screens::", "::shell::", "::signals::", "::unix_"];

/// The same for a real model, server or browser, for git and Python, and for the other stages'
/// binaries, which an export lacks.
const OPT_IN: [&str; 6] =
    ["::live::", "::synapse::", "::chromium::", "::official::", "::with_tools_", "::workspace_"];

/// The `main` of a stage's `tests/suite.rs`: runs the first `level` suites on `binary`.
pub fn run(binary: &str, level: usize) {
    crate::mcp::be_the_pipe_if_asked();
    let stage = Stage { binary: binary.into(), level };
    let no_sandbox = if level >= 9 { v09::why_no_sandbox() } else { None };
    if let Some(why) = &no_sandbox {
        eprintln!("The tests in v09::confined are skipped: {why}");
    }
    let trials =
        SUITES[..level].iter().copied().flatten().copied().flatten().map(|(path, test)| {
            let (name, stage) = (path.trim_start_matches("testkit::suites::"), stage.clone());
            let needs_unix = UNIX_ONLY.iter().any(|it| name.contains(it));
            let is_opt_in = OPT_IN.iter().any(|it| name.contains(it));
            let is_confined = name.starts_with("v09::confined::");
            let trial = Trial::test(name, move || {
                test(if is_confined {
                    Scene::in_sight_of_a_sandbox(&stage)
                } else {
                    Scene::new(&stage)
                });
                Ok(())
            });
            let can_run = (cfg!(unix) || !needs_unix) && (no_sandbox.is_none() || !is_confined);
            trial.with_ignored_flag(is_opt_in || !can_run)
        });
    let mut arguments = Arguments::from_args();
    // These tests mostly wait for a child process.
    arguments.test_threads.get_or_insert(4);
    libtest_mimic::run(&arguments, trials.collect()).exit();
}
