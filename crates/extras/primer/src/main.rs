//! The examples of lessons/rust.md. Each prints the same as the file of its name in `python/`.

mod awaiting;
mod closures;
mod derive;
mod dropping;
mod errors;
mod iterators;
mod json_values;
mod lifetimes;
mod modules;
mod options;
mod patterns;
mod shared_values;
mod trait_objects;
mod waiting;

use std::process::ExitCode;

/// In the order of the page.
const EXAMPLES: &[(&str, fn())] = &[
    ("errors", errors::main),
    ("options", options::main),
    ("patterns", patterns::main),
    ("closures", closures::main),
    ("iterators", iterators::main),
    ("json_values", json_values::main),
    ("derive", derive::main),
    ("modules", modules::main),
    ("shared_values", shared_values::main),
    ("trait_objects", trait_objects::main),
    ("awaiting", awaiting::main),
    ("waiting", waiting::main),
    ("lifetimes", lifetimes::main),
    ("dropping", dropping::main),
];

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    for (name, example) in EXAMPLES {
        if words == [*name] {
            example();
            return ExitCode::SUCCESS;
        }
    }
    eprintln!("Give one of these names, as in `cargo run -p primer closures`:");
    for (name, _) in EXAMPLES {
        eprintln!("  {name}");
    }
    ExitCode::from(2)
}
