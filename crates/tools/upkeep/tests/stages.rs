//! `carry`, `sync` and `check`, on a small made-up course, so that learners may edit the
//! real one and still pass the tests.

// These commands are for maintainers, and need git and a Unix shell.
#![cfg(unix)]

use std::process::Command;
use testkit::{Scene, Stage, has, lacks};

const MAIN: &str = "//! * `zebra`\n//! * `apple`\n\n/// Starts.\nfn main() {\n    one();\n}\n\nfn one() {}\n\nfn two() {}\n";
const LESSON: &str = "# One\n<!-- excerpt: v01 main.rs 'fn main' -->\n<!-- end -->\n<!-- changes: v01 v02 -->\n<!-- end -->\n";

fn course() -> Scene {
    let scene = Scene::new(&Stage {
        binary: env!("CARGO_BIN_EXE_upkeep").into(),
        level: 0,
    });
    scene
        .write("lessons/01.md", LESSON)
        .write("crates/v01-a/src/main.rs", MAIN);
    for stage in ["v02-b", "v03-c"] {
        scene.write(
            &format!("crates/{stage}/src/main.rs"),
            MAIN.replace("two()", "two(n: u8)"),
        );
        for file in ["apple", "zebra", "tests"] {
            scene.write(
                &format!("crates/{stage}/src/{file}.rs"),
                format!("// {file}\n"),
            );
        }
    }
    commit(&scene);
    scene
}

fn commit(scene: &Scene) {
    for step in [
        "init -q",
        "add .",
        "-c user.name=test -c user.email=test@example.com commit -qm start",
    ] {
        let mut git = Command::new("git");
        git.args(step.split(' '))
            .current_dir(scene.path(""))
            .env_clear()
            .envs(scene.env.clone());
        assert!(git.status().unwrap().success());
    }
}

fn edit_first_stage(scene: &Scene, old: &str, new: &str) {
    scene.write("crates/v01-a/src/main.rs", MAIN.replace(old, new));
}

#[test]
fn carry_takes_edits_and_new_files_to_every_later_stage() {
    let scene = course();
    scene.run(&["carry"]).exits(1).says("no stage has");
    edit_first_stage(&scene, "    one();", "    fixed();");
    scene.write("crates/v01-a/src/new.rs", "new");
    for _ in 0..2 {
        scene.run(&["carry"]).exits(0);
        assert_eq!(
            scene.read("crates/v03-c/src/main.rs"),
            MAIN.replace("    one();", "    fixed();")
                .replace("two()", "two(n: u8)")
        );
    }
    assert_eq!(scene.read("crates/v03-c/src/new.rs"), "new");
}

#[test]
fn carry_stops_at_a_conflict_and_goes_on_after_it() {
    let scene = course();
    edit_first_stage(&scene, "two()", "deux()");
    scene
        .run(&["carry"])
        .exits(1)
        .says("conflict in crates/v02-b/src/main.rs");
    scene
        .run(&["carry", "v02"])
        .exits(1)
        .says("conflict markers");
    lacks(&scene.read("crates/v03-c/src/main.rs"), "deux");
    scene
        .write(
            "crates/v02-b/src/main.rs",
            MAIN.replace("two()", "deux(n: u8)"),
        )
        .run(&["carry", "v02"])
        .exits(0);
    has(&scene.read("crates/v03-c/src/main.rs"), "deux(n: u8)");
}

const START: &str = "lessons/exercises/2.1-bug/start.patch";
const SOLUTION: &str = "lessons/exercises/2.1-bug/solution.patch";

fn course_with_an_exercise() -> Scene {
    let scene = course();
    let patch = |old: &str, new: &str| {
        let hunk = format!(" /// Starts.\n fn main() {{\n-    {old}();\n+    {new}();\n }}\n");
        format!("--- a/src/main.rs\n+++ b/src/main.rs\n@@ -4,4 +4,4 @@\n{hunk}")
    };
    scene
        .write(START, patch("one", "bug"))
        .write(SOLUTION, patch("bug", "mended"));
    scene.run(&["sync"]).exits(0);
    commit(&scene);
    scene
}

#[test]
fn carry_refits_the_exercises_and_the_lessons_so_that_check_passes() {
    let scene = course_with_an_exercise();
    for comment in ["/// Begins.", "/// Begins again."] {
        edit_first_stage(&scene, "/// Starts.", comment);
        // An uncommitted change that has been carried is amended in every stage.
        for stage in ["v02-b", "v03-c"] {
            let path = format!("crates/{stage}/src/main.rs");
            scene.write(&path, scene.read(&path).replace("/// Begins.", comment));
        }
        scene.run(&["carry"]).exits(0);
        scene.run(&["check"]).exits(0);
        has(
            &scene.read(START),
            &format!(" {comment}\n fn main() {{\n-    one();\n+    bug();"),
        );
        has(
            &scene.read(SOLUTION),
            &format!(" {comment}\n fn main() {{\n-    bug();"),
        );
        has(&scene.read("lessons/01.md"), comment);
    }
}

#[test]
fn a_patch_of_the_very_lines_that_changed_is_named_and_left_as_it_was() {
    let scene = course_with_an_exercise();
    let before = scene.read(START);
    edit_first_stage(&scene, "    one();", "    fixed();");
    scene
        .run(&["carry"])
        .exits(1)
        .says(START)
        .says("the same lines of src/main.rs");
    assert_eq!(scene.read(START), before);
    scene
        .run(&["check"])
        .exits(1)
        .says(&format!("{START} does not fit"));
}

#[test]
fn check_fails_until_sync_and_again_on_a_fix_that_was_not_carried() {
    let scene = course();
    scene
        .run(&["check"])
        .exits(1)
        .says("lessons/01.md is stale");
    scene.run(&["sync"]).exits(0);
    has(
        &scene.read("lessons/01.md"),
        "```rust\n/// Starts.\nfn main() {\n    one();\n}\n```",
    );
    scene.run(&["check"]).exits(0);
    edit_first_stage(&scene, "two()", "deux()"); // the counts of lines stay the same
    scene.run(&["check"]).exits(1).says("stale");
}

#[test]
fn a_lesson_quotes_lines_and_files_but_no_code_of_its_own() {
    let scene = course();
    let page = "<!-- excerpt: v00 main.rs 'let a' 'if a' -->\n<!-- end -->\n\
                <!-- file: text prompt.md -->\n<!-- end -->\n";
    let source = "fn f() {\n    let a = true;\n    if a {\n        g();\n    }\n    h();\n}\n";
    scene
        .write("crates/v00-tiny/src/main.rs", source)
        .write("lessons/00.md", page);
    scene.write("prompt.md", format!("{}end\n\nNext.\n", "word ".repeat(20)));
    scene.run(&["sync", "00"]).exits(0);
    let page = scene.read("lessons/00.md");
    has(&page, "```rust\nlet a = true;\nif a {\n    g();\n}\n```");
    has(&page, " word\nend\n\nNext.\n```");
    assert_eq!(scene.read("lessons/01.md"), LESSON);
    scene
        .write("lessons/00.md", "```python\n")
        .run(&["sync"])
        .exits(1)
        .says("from a file");
}

#[test]
fn check_finds_broken_links() {
    let scene = course();
    scene.write(
        "README.md",
        "[a](lessons/01.md#one) [b](lessons/01.md#two) [c](gone.md)\n",
    );
    let problems = scene
        .run(&["check"])
        .exits(1)
        .says("link: lessons/01.md#two")
        .says("link: gone.md")
        .stderr;
    lacks(&problems, "#one");
}

#[test]
fn check_limits_how_many_old_files_a_stage_touches() {
    let scene = course();
    let touch = |number: usize| {
        for stage in ["v01-a", "v02-b"] {
            scene.write(
                &format!("crates/{stage}/src/old{number}.rs"),
                format!("// {stage}\n"),
            );
        }
    };
    (1..15).for_each(touch); // `main.rs` is touched already
    scene.run(&["sync"]).exits(0);
    scene.run(&["check"]).exits(0);
    touch(15);
    scene
        .run(&["check"])
        .exits(1)
        .says("v02-b touches 16 old files");
}

const PARTS: &str = r#"
    [[v02-b]]
    name = "fruit"
    about = "First"
    files = ["apple.rs", "main.rs"]
    [[v02-b]]
    name = "animal"
    about = "Second"
    files = ["zebra.rs"]
"#;

#[test]
fn check_finds_parts_that_have_fallen_behind() {
    let scene = course();
    scene
        .write("crates/tools/checkout/parts.toml", PARTS)
        .run(&["sync"])
        .exits(0);
    has(
        &scene.read("lessons/01.md"),
        "| `animal` | Second | `zebra.rs` | 1 | 0 |",
    );
    scene.write("crates/v02-b/src/mine.rs", "// mine\n");
    scene.run(&["check"]).exits(1).says("no part lists mine.rs");
    scene.write(
        "crates/tools/checkout/parts.toml",
        PARTS.replace("apple.rs", "pear.rs"),
    );
    scene.run(&["check"]).exits(1).says("lists pear.rs");
}

#[test]
fn check_finds_imports_that_point_up_or_go_round_and_a_terminal_out_of_place() {
    let scene = course();
    scene.run(&["sync"]).exits(0);
    let files = [
        (
            "agent.rs",
            "use crate::{apple::Pip, zebra};\nfn f() { term::line() }",
        ),
        ("limits.rs", "fn f() { crate::agent::run() }"),
        ("apple.rs", "use crate::memory::cut;"),
        ("memory/notes.rs", "use crate::apple::Pip;"),
        ("memory/cut.rs", ""),
        ("tools/a.rs", "use super::b::B;"),
        ("tools/b.rs", "use super::{a, c};"),
        (
            "terminal/mod.rs",
            "use crate::agent::Agent;\nuse repl::View;",
        ),
    ];
    files
        .iter()
        .for_each(|(file, text)| _ = scene.write(&format!("crates/v03-c/src/{file}"), text));
    let problems = scene.run(&["check"]).exits(1).stderr;
    let problems: Vec<&str> = problems
        .lines()
        .filter_map(|it| it.split("v03-c: ").nth(1))
        .collect();
    let expected = [
        "agent uses the terminal; show an event instead",
        "limits imports agent, which is on a higher floor",
        "apple is in a circle of imports",
        "memory is in a circle of imports",
        "tools::a is in a circle of imports",
        "tools::b is in a circle of imports",
    ];
    assert_eq!(problems, expected);
}

#[test]
fn check_finds_a_circle_in_a_shared_crate_even_through_its_root() {
    let scene = course();
    scene.run(&["sync"]).exits(0);
    scene.write("crates/support/x/Cargo.toml", "");
    scene.write(
        "crates/support/x/src/lib.rs",
        "pub use a::A;\npub use b::{B, C};",
    );
    scene
        .write("crates/support/x/src/a.rs", "use crate::C;")
        .write("crates/support/x/src/b.rs", "");
    scene.run(&["check"]).exits(0);
    scene.write("crates/support/x/src/b.rs", "use crate::A;");
    scene
        .run(&["check"])
        .exits(1)
        .says("crates/support/x: a is in a circle");
}

#[test]
fn check_wants_a_powershell_form_of_a_command_that_is_not_plain() {
    let scene = course();
    let check = |page: &str| {
        scene.write("lessons/01.md", page).run(&["sync"]).exits(0);
        scene.run(&["check"])
    };
    let block = |commands: &str| format!("```sh\n{commands}\n```\n");
    check(&block(
        "cargo run -- 'add {\"a\":\n$1}' \"Hi\" # $x\ngit add . && cd -",
    ))
    .exits(0);
    for commands in [
        "export A=1",
        "cargo run < /dev/null",
        "cargo run \"$task\"",
        "cargo run \\\n  cargo",
        "cargo run | tail",
    ] {
        check(&block(commands))
            .exits(1)
            .says("needs a powershell block");
    }
    check(&(block("export A=1") + "```powershell\n$env:A = 1\n```\n")).exits(0);
}
