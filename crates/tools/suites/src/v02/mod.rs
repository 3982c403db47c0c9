pub mod streams;
mod terminal;
mod web;

pub const SUITE: &[&[super::Test]] = &[streams::TESTS, web::TESTS, terminal::TESTS];
