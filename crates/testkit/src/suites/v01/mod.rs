mod config;
mod files;
mod limits;
pub mod live;
mod protocol;
mod shell;
mod terminal;
mod traces;
mod turns;

pub const SUITE: &[&[super::Test]] = &[
    turns::TESTS,
    limits::TESTS,
    files::TESTS,
    shell::TESTS,
    protocol::TESTS,
    config::TESTS,
    traces::TESTS,
    terminal::TESTS,
    live::TESTS,
];
