//! A file keeps its form, and loses nothing that the model has not seen.

use serde_json::{Value, json};
use std::fs;
use testkit::{Scene, call, has, lacks, say};

tests![
    a_file_that_is_replaced_keeps_its_form,
    each_line_keeps_its_own_end,
    what_the_form_cannot_hold_is_refused,
    text_is_not_written_as_a_document,
    a_file_that_was_read_in_part_is_not_replaced,
    a_read_from_before_a_clear_does_not_count,
    what_is_not_text_is_named,
    a_word_is_found_anywhere_in_a_very_long_line,
    unix_a_kill_during_a_save_is_tidied_up,
];

fn page(offset: usize) -> (&'static str, Value) {
    (
        "read_file",
        json!({"path": "a", "offset": offset, "limit": 1000}),
    )
}

fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": content}))
}

fn a_file_that_is_replaced_keeps_its_form(scene: Scene) {
    let forms: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| {
            encoding_rs::GBK
                .encode(&text.replace('\n', "\r\n"))
                .0
                .into()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    let new = "名称,价格\n茶壶,38\n杯子,5\n";
    for form in forms {
        for sent in [
            new.to_owned(),
            format!("\u{feff}{new}").replace('\n', "\r\n"),
        ] {
            scene.write("a", form("名称,价格\n茶壶,37\n"));
            has(
                &scene.results_in_turn(&["-y"], [page(1), write("a", &sent)])[1],
                "Changed",
            );
            assert_eq!(fs::read(scene.path("a")).unwrap(), form(new));
        }
    }
}

fn each_line_keeps_its_own_end(scene: Scene) {
    scene.write("a", "id,note\r\n1,\"two\nlines\"\r\n2,x\r\n");
    scene.results(&["-y"], [write("a", "id,note\n1,\"2\nlines\"\n2,x\n3,y\n")]);
    assert_eq!(
        scene.read("a"),
        "id,note\r\n1,\"2\nlines\"\r\n2,x\r\n3,y\r\n"
    );
}

fn what_the_form_cannot_hold_is_refused(scene: Scene) {
    let gbk = encoding_rs::GBK.encode("红色的茶壶").0.into_owned();
    let damaged = ["红色的茶壶".as_bytes(), b"\xff"].concat();
    for (bytes, content, why) in [
        (gbk, "茶壶🫖", "GBK"),
        (damaged, "茶壶\u{fffd}", "edit_file"),
    ] {
        has(
            &scene
                .write("a", &bytes)
                .results(&["-y"], [write("a", content)])[0],
            why,
        );
        assert_eq!(fs::read(scene.path("a")).unwrap(), bytes);
    }
}

fn text_is_not_written_as_a_document(scene: Scene) {
    let mut names = vec!["slides.pptx", "Old.XLS", "a.pdf", "a.png", "a.zip"];
    if scene.stage.level < 6 {
        names.extend(["report.docx", "Sheet.XLSX"]);
    }
    for result in scene.results(&["-y"], names.iter().map(|name| write(name, "# Report"))) {
        has(&result, "no program would open it");
    }
    assert!(!names.iter().any(|name| scene.exists(name)));
    has(
        &scene.results(&["-y"], [write("a.svg", "<svg/>")])[0],
        "Created",
    );
}

fn a_file_that_was_read_in_part_is_not_replaced(scene: Scene) {
    let long: String = (1..=3000).map(|n| format!("line {n}.\n")).collect();
    let edit = || {
        (
            "edit_file",
            json!({"path": "a", "old": "line 1.", "new": "first"}),
        )
    };
    let is_replaced = |before: Vec<(&'static str, Value)>| {
        scene.write("a", &long);
        scene.results_in_turn(&["-y"], before.into_iter().chain([write("a", "short")]));
        scene.read("a") == "short"
    };
    assert!(!is_replaced(vec![("read_file", json!({"path": "a"}))]));
    has(scene.provider.last().last(), "Read it again, to its end");
    assert!(!is_replaced(vec![page(1), page(2001)]));
    assert!(!is_replaced(vec![page(1), edit()]));
    assert!(!is_replaced(vec![edit(), page(1)]));
    assert!(is_replaced(vec![page(2001), page(1), page(1001)]));
    assert!(is_replaced(vec![]), "one that it has not read at all");

    scene
        .write("a", &long)
        .script([call("write_file", write("a", "short").1), say("ok")]);
    scene.run(&["-y", "tidy @a"]).exits(0);
    assert_eq!(scene.read("a"), long);
}

fn a_read_from_before_a_clear_does_not_count(scene: Scene) {
    scene
        .write("a", "one\ntwo\n")
        .script([call("read_file", page(1).1), say("ok")]);
    scene.script([
        call("read_file", page(2).1),
        call("write_file", write("a", "2\n").1),
        say("ok"),
    ]);
    scene.pipe(&["-y"], "read\n/clear\nchange\n").exits(0);
    assert_eq!(scene.read("a"), "one\ntwo\n");
}

fn what_is_not_text_is_named(scene: Scene) {
    scene
        .write("minutes.docx", b"PK\x03\x04\0\0")
        .write("a.png", b"\x89PNG\r\n\x1a\n\0\0");
    let found = scene
        .write("z.pdf", "%PDF-1.4")
        .result("grep_search", json!({"pattern": "tea"}));
    if scene.stage.level < 6 {
        has(
            &found,
            "[Skipped, since they are not text: minutes.docx, z.pdf, a.png",
        );
    } else {
        has(&found, "[Skipped, since they are not text: a.png]");
        has(&found, "could not be read: minutes.docx (it is damaged");
    }
    let outcome = scene
        .script([say("ok")])
        .run(&["see @a.png"])
        .says("Not attached: ")
        .says("`a.png`");
    lacks(&outcome.stderr, "Attached a.png");
}

fn a_word_is_found_anywhere_in_a_very_long_line(scene: Scene) {
    // A line is searched in pieces of 4 MiB.
    let line = "x".repeat((1 << 20) - 3) + "early" + &"x".repeat((3 << 20) - 5) + "needle yyyy";
    scene.write("a", format!("{line}\nneedle\n"));
    let patterns = ["early", "needle", "nee$", "^x+$", "^dle"];
    let found = scene.results(
        &[],
        patterns.map(|it| ("grep_search", json!({"pattern": it}))),
    );
    has(&found[0], "a:1: …");
    has(&found[1], "xneedle yyyy\na:2: needle\n");
    found[2..]
        .iter()
        .for_each(|result| has(result, "no matches"));
}

/// A file that has two names is written in place, and any other by way of a draft.
fn unix_a_kill_during_a_save_is_tidied_up(scene: Scene) {
    let old = "x\n".repeat(1000);
    let edit = || {
        call(
            "edit_file",
            json!({"path": "a", "old": "x", "new": "y".repeat(6000), "all": true}),
        )
    };
    // The system ends a process that writes past this limit, with no chance to tidy up.
    let killed = r#"ulimit -c 0; ulimit -f 4096; exec "$0" -y go"#;
    scene.write("a", &old).script([edit()]);
    assert_eq!(scene.shell(killed).finish().code, None);
    has(&scene.sh("ls -A"), ".agent-draft-");
    scene.pipe(&[], "").exits(0);
    assert_eq!(scene.sh("ls -A; ls -A ../home/saves"), "a\n");
    assert_eq!(scene.read("a"), old);

    scene.script([edit()]).sh("ln a twin");
    assert_eq!(scene.shell(killed).finish().code, None);
    scene.pipe(&[], "").exits(0).says("may be half written");
    assert_eq!(scene.sh("cat ../home/saves/*"), old);
}
