//! `diff`, on a small made-up course, so that learners may edit the real one and still pass the tests.

use testkit::{Outcome, Scene, Stage, has};

const MAIN: &str = "//! * `zebra`\n//! * `apple`\n\n/// Starts.\nfn main() {\n    one();\n}\n\nfn one() {}\n\nfn two() {}\n";
const PARTS: &str = r#"
    [[v02-b]]
    name = "fruit"
    about = "First"
    files = ["apple.rs"]
    [[v02-b]]
    name = "animal"
    about = "Second"
    files = ["zebra.rs", "main.rs"]
"#;

fn course() -> Scene {
    let scene = Scene::new(&Stage {
        binary: env!("CARGO_BIN_EXE_book").into(),
        level: 0,
    });
    scene
        .write("lessons/01.md", "")
        .write("crates/v01-a/src/main.rs", MAIN);
    scene.write(
        "crates/v02-b/src/main.rs",
        MAIN.replace("two()", "two(n: u8)"),
    );
    for file in ["apple", "zebra", "tests"] {
        scene.write(
            &format!("crates/v02-b/src/{file}.rs"),
            format!("// {file}\n"),
        );
    }
    scene
}

#[test]
fn diff_is_source_only_and_in_reading_order() {
    let scene = course();
    let Outcome { stdout, .. } = scene.run(&["diff", "v01", "v02"]).exits(0);
    let titles: Vec<&str> = stdout
        .lines()
        .filter(|line| line.starts_with("==="))
        .collect();
    assert_eq!(
        titles,
        ["=== main.rs", "=== zebra.rs (new)", "=== apple.rs (new)"]
    );
    has(&stdout, "+// zebra");
    has(&scene.run(&["diff", "1", "2", "--stat"]).stdout, "+3    -1");
    let one = scene.run(&["diff", "v01", "v02", "main"]).exits(0).stdout;
    assert_eq!(
        (one.matches("=== ").count(), one.starts_with("=== main.rs")),
        (1, true)
    );
    scene
        .run(&["diff", "v01", "v02", "nope"])
        .exits(1)
        .says("no such file");
    scene
        .run(&["diff", "v01", "v09"])
        .exits(1)
        .says("choose from v01-a");
    scene
        .run(&["diff", "v00", "v01"])
        .exits(1)
        .says("takes v01 or later");
}

#[test]
fn diff_has_named_parts_that_are_made_of_whole_files() {
    let scene = course();
    let diff = |args: &[&str]| scene.run(&[&["diff", "v01", "v02"], args].concat());
    let lines = |args: &[&str]| -> Vec<String> {
        let stdout = diff(args).exits(0).stdout;
        stdout
            .lines()
            .filter(|line| line.starts_with(['#', '=', '+']))
            .map(Into::into)
            .collect()
    };
    diff(&["--part", "fruit"]).exits(1).says("has parts");
    scene.write("crates/tools/checkout/parts.toml", PARTS);

    let fruit = ["## fruit: First", "=== apple.rs (new)", "+// apple"];
    let animal = [
        "## animal: Second",
        "=== zebra.rs (new)",
        "+// zebra",
        "=== main.rs",
        "+fn two(n: u8) {}",
    ];
    assert_eq!(lines(&[]), [&fruit[..], &animal].concat());
    assert_eq!(lines(&["--part", "animal"]), animal);
    assert_eq!(lines(&["main"]), animal[3..]);
    has(&diff(&["--stat"]).stdout, "+3    -1");
    diff(&["--part", "nope"])
        .exits(1)
        .says("choose from fruit, animal");
}

#[test]
fn a_file_that_no_part_lists_is_still_shown() {
    let scene = course();
    scene
        .write("crates/tools/checkout/parts.toml", PARTS)
        .write("crates/v02-b/src/mine.rs", "// mine\n");
    has(
        &scene.run(&["diff", "v01", "v02"]).exits(0).stdout,
        "+// mine",
    );
}
