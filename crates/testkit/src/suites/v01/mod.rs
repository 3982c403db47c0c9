mod config;
mod connections;
mod files;
mod guards;
mod hints;
mod limits;
pub mod live;
mod mentions;
mod mistakes;
mod protocol;
mod providers;
mod screens;
mod scripts;
mod shell;
mod signals;
mod strict;
mod terminal;
mod traces;
mod turns;
mod typing;

pub const SUITE: &[&[super::Test]] = &[
    turns::TESTS,
    mistakes::TESTS,
    limits::TESTS,
    files::TESTS,
    guards::TESTS,
    mentions::TESTS,
    shell::TESTS,
    signals::TESTS,
    protocol::TESTS,
    strict::TESTS,
    hints::TESTS,
    providers::TESTS,
    connections::TESTS,
    config::TESTS,
    scripts::TESTS,
    traces::TESTS,
    terminal::TESTS,
    typing::TESTS,
    screens::TESTS,
    live::TESTS,
];
