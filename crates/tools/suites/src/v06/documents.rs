//! Reading and writing documents. Other programs have written the ones that are read.

use super::add_office_files;
use serde_json::{Value, json};
use testkit::{Scene, call, has, lacks, office_file, say};

tests![
    each_format_is_read_as_a_person_sees_it,
    a_document_is_searched_and_attached,
    what_cannot_be_read_gets_its_cause,
    word_and_excel_files_are_written,
    the_model_hears_that_a_picture_is_left_out,
    a_long_sheet_is_paged_and_not_replaced_half_read,
    a_document_from_elsewhere_takes_a_person_to_replace,
    unix_a_person_is_warned_and_shown_the_new_text,
    workspace_an_earlier_stage_names_the_one_that_can,
];

fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "content": content}))
}

fn each_format_is_read_as_a_person_sees_it(scene: Scene) {
    let names = [
        "python.docx",
        "minutes.pdf",
        "pages.pdf",
        "deck.pptx",
        "cells.xlsx",
        "minutes.docx",
        "cells.xls",
        "cells.ods",
        "python.xlsx",
        "minutes.doc",
    ];
    add_office_files(&scene, &names);
    // People rename one of Excel's formats to the other, and some programs export text under its name.
    scene
        .write("renamed.XLSX", office_file("cells.xls"))
        .write("export.xls", "a\tb\n");
    let texts = scene.results(
        &[],
        names
            .into_iter()
            .chain(["renamed.XLSX", "export.xls"])
            .map(read),
    );
    insta::assert_snapshot!("documents", texts[..5].join("=====\n"));
    assert_eq!(texts[5], texts[0], "LibreOffice's copy of the Word file");
    for same_cells in [6, 7, 10] {
        assert_eq!(texts[same_cells], texts[4]);
    }
    assert_eq!(texts[8], texts[4].replace("51%", "=A6*2 (not calculated)"));
    has(&texts[9], "The budget is approved. 预算已批准。");
    assert_eq!(texts[11], "a\tb\n");
}

fn a_document_is_searched_and_attached(scene: Scene) {
    add_office_files(
        &scene,
        &["python.docx", "minutes.pdf", "cells.ods", "scan.pdf"],
    );
    scene
        .write("private/secret.docx", office_file("python.docx"))
        .write(".ssh/notes.docx", office_file("python.docx"));
    let search = |pattern| ("grep_search", json!({"pattern": pattern}));
    let found = scene.results(&[], [search("budget.*预算"), search("25.6%")]);
    has(&found[0], "python.docx:5: The budget is approved.");
    has(&found[0], "minutes.pdf:4: The budget");
    has(
        &found[0],
        "scan.pdf (it has no text, so it is probably scanned)",
    );
    lacks(&found[0], ".ssh/notes.docx:");
    has(&found[1], "cells.ods:9: | 6 | 25.6% |");

    scene
        .script([say("ok")])
        .run(&["总结@python.docx和 @scan.pdf"])
        .says("Attached python.docx")
        .says("probably scanned");
    has(scene.provider.last().last(), "| 李雷 | a\\|b | Friday |");
}

fn what_cannot_be_read_gets_its_cause(scene: Scene) {
    add_office_files(
        &scene,
        &[
            "scan.pdf",
            "scan.docx",
            "locked.pdf",
            "locked.xlsx",
            "python.docx",
        ],
    );
    scene
        .write("text.docx", "# Only Markdown")
        .write("empty.xlsx", "")
        .write("bad.pdf", "%PDF-1.7 and no more");
    scene
        .write("word.xlsx", office_file("python.docx"))
        .write("a.odt", office_file("python.docx"));
    std::fs::File::create(scene.path("vast.pdf"))
        .unwrap()
        .set_len(60 << 20)
        .unwrap();
    let cases = [
        ("scan.pdf", "probably scanned"),
        ("scan.docx", "only pictures"),
        ("locked.pdf", "it is encrypted"),
        ("locked.xlsx", "it is encrypted"),
        ("text.docx", "is not a Word file"),
        ("word.xlsx", "is not an Excel file"),
        ("empty.xlsx", "0 bytes"),
        ("bad.pdf", "is not a PDF"),
        ("vast.pdf", "limit of 50 MiB"),
    ];
    let results = scene.results(
        &[],
        cases
            .iter()
            .map(|(path, _)| read(path))
            .chain([read("a.odt"), read("python.docx")]),
    );
    for ((path, cause), result) in cases.iter().zip(&results) {
        has(result, &format!("Error: cannot read `{path}`"));
        has(result, cause);
    }
    has(&results[9], "save it in another");
    has(&results[10], "周会纪要");
}

fn word_and_excel_files_are_written(scene: Scene) {
    let report = "# 周报\n\n**注意：**收入 <b> & 3~5\n\n- 一\n- 二\n\n| 地区 | 额 |\n|---|--:|\n| 华东 | 12 |\n";
    let cells = "id,名称,额\n007,=1+1,1.50\n110101199001011234,\"a,b\",-3\n";
    let results = scene.results_in_turn(
        &["--yes"],
        [
            write("r.docx", report),
            read("r.docx"),
            write("r.docx", "Second draft"),
            write("t.xlsx", cells),
            read("t.xlsx"),
            write("t.xlsx", "| a |\n|---|\n| 1 |"),
            (
                "edit_file",
                json!({"path": "r.docx", "old": "Second", "new": "Third"}),
            ),
            write("r.pdf", "x"),
            write("e.docx", " "),
        ],
    );
    insta::assert_snapshot!("written_documents", results.join("\n=====\n"));
    assert!(
        std::fs::read(scene.path("r.docx"))
            .unwrap()
            .starts_with(b"PK")
    );
    assert!(!scene.exists("r.pdf") && !scene.exists("e.docx"));
}

fn the_model_hears_that_a_picture_is_left_out(scene: Scene) {
    let results = scene.results(&["--yes"], [write("a.docx", "![Sales](chart.png)")]);
    has(&results[0], "It holds no pictures");
}

fn a_long_sheet_is_paged_and_not_replaced_half_read(scene: Scene) {
    let rows: String = (1..=2000)
        .map(|number| format!("order {number},{number}\n"))
        .collect();
    scene.results(&["--yes"], [write("t.xlsx", &rows)]);
    let last_row = ("read_file", json!({"path": "t.xlsx", "offset": 2003}));
    let results =
        scene.results_in_turn(&["--yes"], [read("t.xlsx"), last_row, write("t.xlsx", "a")]);
    has(&results[0], "of 2003 shown. To see more, read with offset=");
    has(&results[1], "| 2000 | order 2000 | 2000 |");
    has(&results[2], "more than the part that you have seen");
}

fn a_document_from_elsewhere_takes_a_person_to_replace(scene: Scene) {
    let names = ["python.docx", "locked.xlsx"];
    add_office_files(&scene, &names);
    for result in scene.results(&["--yes"], names.map(|name| write(name, "x"))) {
        has(&result, "--yes does not cover this");
    }
    for name in names {
        assert_eq!(std::fs::read(scene.path(name)).unwrap(), office_file(name));
    }
}

fn unix_a_person_is_warned_and_shown_the_new_text(scene: Scene) {
    add_office_files(&scene, &["python.docx"]);
    let (tool, arguments) = write("python.docx", "# 周会纪要\n\nAll **new**.");
    scene.script([call(tool, arguments), say("Replaced.")]);
    let terminal = scene.terminal(&["--yes"]);
    terminal
        .enter("go")
        .wait_for("Its formatting, pictures, formulas")
        .wait_for("+All new.")
        .answer("Allow write_file? [y]es [n]o:", "y")
        .wait_for("Replaced.");
    assert_ne!(
        std::fs::read(scene.path("python.docx")).unwrap(),
        office_file("python.docx")
    );
}

fn workspace_an_earlier_stage_names_the_one_that_can(scene: Scene) {
    add_office_files(&scene, &["python.docx", "pages.pdf", "shot.png"]);
    let search = ("grep_search", json!({"pattern": "budget"}));
    scene.script([
        testkit::calls([
            read("python.docx"),
            read("pages.pdf"),
            read("shot.png"),
            search,
            write("a.docx", "x"),
        ]),
        say("ok"),
    ]);
    scene
        .run_stage("v05-plan", &["--yes", "look at @shot.png"])
        .says("can't read documents or pictures");
    for result in scene.provider.last().texts("tool") {
        has(&result, "v06-gateway and the later stages can");
    }
}
