//! Each stage's tests, written once. A stage must pass its own suite and all the earlier ones.
//!
//! The stages are copies, so to run all of that mostly tests the same code again. By default a stage
//! runs its own suite and a few earlier tests, and only the last stage runs everything. With
//! `ALL_SUITES` set in the environment, every stage does. With `SMOKE_TESTS` set, those between the
//! first and the last run only the few.

use libtest_mimic::{Arguments, Completion, Trial};
use list::Test;
use testkit::{Scene, Stage};

#[macro_use]
mod list;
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

/// Parts of the names of tests that are skipped on Windows, each with the reason.
const NOT_ON_WINDOWS: [(&str, &str); 7] = [
    ("::terminal::", NEEDS_A_PTY),
    ("::setup::", NEEDS_A_PTY),
    ("::typing::", NEEDS_A_PTY),
    ("::screens::", NEEDS_A_PTY),
    ("::shell::", "its commands are Unix's; see on_windows"),
    ("::signals::", "Windows has no signals"),
    (
        "::unix_",
        "it needs Unix's shell, links, modes, signals or pseudo-terminal",
    ),
];
const NEEDS_A_PTY: &str = "it drives a Unix pseudo-terminal";

/// Parts of the names of tests that need a real model, server or browser, git and Python, or the other
/// stages' binaries, which an export lacks.
const OPT_IN: [&str; 6] = [
    "::live::",
    "::synapse::",
    "::chromium::",
    "::official::",
    "::with_tools_",
    "::workspace_",
];

/// The tests that every later stage runs: enough to show that each stage's idea is still wired in.
const SMOKE_TESTS: [&str; 10] = [
    "v01::turns::first_request",
    "v01::turns::runs_several_calls_in_order_and_answers",
    "v01::files::keeps_out_of_secrets_and_git",
    "v02::streams::calls_are_assembled_from_every_kind_of_delta",
    "v03::sessions::a_resumed_session_sends_what_it_would_have_sent",
    "v04::activation::instructions_and_files_come_on_demand_and_once",
    "v05::execution::steps_run_in_order_then_one_reflection",
    "v06::conversations::commands_work_in_a_chat",
    "v07::reports::a_child_has_a_context_of_its_own",
    "v08::calls::every_revision_works_on_both_transports",
];

/// These take seconds each, so by default only the last stage runs them.
const HEAVY_TESTS: [&str; 3] = [
    "v06::crashes::fifty_kills_lose_no_message_and_run_none_twice",
    "v06::shares::unix_1500_chats_are_answered_with_1024_open_files",
    "v06::shares::unix_open_questions_cannot_use_up_the_open_files",
];

/// The `main` of a stage's `tests/suite.rs`. `level` is the number of the stage that `binary` is.
pub fn run(binary: &str, level: usize) {
    testkit::mcp::be_the_pipe_if_asked();
    let stage = Stage {
        binary: binary.into(),
        level,
    };
    let no_sandbox = if level >= 9 {
        v09::why_no_sandbox()
    } else {
        None
    };
    let trials = tests_for(level).into_iter().map(|(name, test)| {
        let stage = stage.clone();
        let is_confined = name.starts_with("v09::confined::");
        let no_sandbox = no_sandbox.clone().filter(|_| is_confined);
        let trial = Trial::ignorable_test(name, move || {
            if let Some(why) = no_sandbox.as_deref().or(why_not_on_this_system(name)) {
                return Ok(Completion::ignored_with(why));
            }
            test(new_scene(&stage, is_confined));
            Ok(Completion::Completed)
        });
        trial.with_ignored_flag(OPT_IN.iter().any(|it| name.contains(it)))
    });
    let mut arguments = Arguments::from_args();
    // These tests mostly wait for a child process.
    arguments.test_threads.get_or_insert(4);
    libtest_mimic::run(&arguments, trials.collect()).exit();
}

fn why_not_on_this_system(name: &str) -> Option<&'static str> {
    #[cfg(windows)]
    if let Some(why) = v01::on_windows::why_not(name) {
        return Some(why);
    }
    let skipped = NOT_ON_WINDOWS.iter().find(|(part, _)| name.contains(part));
    skipped.filter(|_| cfg!(windows)).map(|(_, why)| *why)
}

fn new_scene(stage: &Stage, is_confined: bool) -> Scene {
    if is_confined {
        return Scene::in_sight_of_a_sandbox(stage);
    }
    let mut scene = Scene::new(stage);
    // Without Git in sight, the shell is cmd on every Windows machine.
    if cfg!(windows) {
        let windows = std::env::var("SYSTEMROOT").unwrap();
        scene.set("PATH", &format!(r"{windows}\System32"));
    }
    scene
}

/// The tests that the stage at `level` runs, by their short names.
fn tests_for(level: usize) -> Vec<Test> {
    let runs_all = level == SUITES.len() || std::env::var_os("ALL_SUITES").is_some();
    let runs_its_own = level == 1 || std::env::var_os("SMOKE_TESTS").is_none();
    let mut tests = Vec::new();
    for (suite, its_level) in SUITES[..level].iter().zip(1..) {
        for (path, test) in suite.iter().copied().flatten() {
            let name = path.trim_start_matches("suites::");
            let is_its_own = its_level == level && !HEAVY_TESTS.contains(&name);
            if runs_all || runs_its_own && is_its_own || SMOKE_TESTS.contains(&name) {
                tests.push((name, *test));
            }
        }
    }
    let is_known = |name: &&str| tests.iter().any(|(test, _)| test == name);
    assert!(
        level < SUITES.len() || SMOKE_TESTS.iter().all(is_known),
        "a smoke test has been renamed"
    );
    tests
}
