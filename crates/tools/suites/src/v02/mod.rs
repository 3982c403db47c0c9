pub mod addresses;
pub mod streams;
mod terminal;
mod web;

pub const SUITE: &[&[crate::list::Test]] = &[
    streams::TESTS,
    web::TESTS,
    addresses::TESTS,
    terminal::TESTS,
];
