pub mod apis;
mod config;
mod connections;
mod files;
mod folder_settings;
mod form;
mod guards;
mod hints;
pub mod limits;
pub mod live;
mod mentions;
mod mistakes;
pub mod models;
#[cfg(windows)]
pub mod on_windows;
mod protocol;
mod providers;
mod released;
mod screens;
mod scripts;
mod secrets;
pub mod settings;
mod setup;
mod shell;
mod signals;
mod strict;
mod terminal;
mod traces;
mod turns;
mod typing;

pub const SUITE: &[&[crate::list::Test]] = &[
    turns::TESTS,
    mistakes::TESTS,
    limits::TESTS,
    files::TESTS,
    folder_settings::TESTS,
    form::TESTS,
    secrets::TESTS,
    guards::TESTS,
    mentions::TESTS,
    shell::TESTS,
    signals::TESTS,
    #[cfg(windows)]
    on_windows::commands::TESTS,
    #[cfg(windows)]
    on_windows::files::TESTS,
    protocol::TESTS,
    strict::TESTS,
    hints::TESTS,
    providers::TESTS,
    apis::TESTS,
    models::TESTS,
    settings::TESTS,
    setup::TESTS,
    connections::TESTS,
    config::TESTS,
    scripts::TESTS,
    traces::TESTS,
    terminal::TESTS,
    typing::TESTS,
    screens::TESTS,
    released::TESTS,
    live::TESTS,
];
