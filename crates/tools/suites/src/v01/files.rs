//! The file tools, on files as they really are.

use serde_json::json;
use std::fs;
use testkit::{Scene, has, lacks};

tests![
    several_edits_are_made_in_order_or_not_at_all,
    reads_text_however_it_was_saved,
    reads_large_files_a_page_at_a_time,
    a_missing_file_lists_near_matches,
    with_no_near_match_it_lists_what_is_there,
    stays_inside_the_workspace,
    keeps_out_of_secrets_and_git,
    listing_and_search_honour_gitignore,
    listing_and_search_are_capped,
    an_empty_file_is_written_and_pointed_out,
    a_missing_folder_needs_create_dirs,
    an_edit_changes_only_its_own_bytes,
    an_edit_keeps_a_macs_line_ends,
    an_edit_that_is_unclear_changes_nothing,
    unix_links_and_modes,
    an_edit_that_misses_by_a_sign_is_shown_the_real_line,
    an_edit_of_all_changes_every_place,
    a_file_of_exactly_the_limit_can_be_changed,
    a_search_finds_an_accent_in_either_form,
    a_search_can_show_context
];

const CAP: usize = 16 * 1024;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn gbk(text: &str) -> Vec<u8> {
    encoding_rs::GBK.encode(text).0.into()
}

fn reads_text_however_it_was_saved(scene: Scene) {
    let clean = "名称: 茶壶\nprice 37\n";
    let windows = "名称: 茶壶\r\nprice 37\r\n";
    let marked = format!("\u{feff}{windows}");
    let forms = [
        clean.into(),
        clean.replace('\n', "\r").into(),
        marked.clone().into_bytes(),
        gbk(windows),
        utf16(&marked),
    ];
    for bytes in forms {
        scene.write("a.txt", bytes);
        let wanted = [
            ("read_file", json!({"path": "a.txt"})),
            ("grep_search", json!({"pattern": "茶壶$"})),
        ];
        assert_eq!(scene.results(&[], wanted), [clean, "a.txt:1: 名称: 茶壶\n"]);
    }
    for bytes in [
        b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0",
        b"one NUL\0 in text",
    ] {
        let result = scene
            .write("a", bytes)
            .result("read_file", json!({"path": "a"}));
        assert_eq!(result, "[`a` is a binary file of 16 bytes]");
    }
}

fn reads_large_files_a_page_at_a_time(scene: Scene) {
    scene.write(
        "long.txt",
        (1..=100_000)
            .map(|n| format!("line {n}\n"))
            .collect::<String>(),
    );
    scene.write("wide.txt", "字".repeat(350_000));
    let pages = [
        json!({"path": "long.txt"}),
        json!({"path": "long.txt", "offset": 99_998, "limit": 2}),
        json!({"path": "long.txt", "offset": 100_001}),
        json!({"path": "wide.txt"}),
        json!({"path": "wide.txt", "column": 1_049_995}),
    ];
    let results = scene.results(&[], pages.map(|page| ("read_file", page)));
    assert!(results.iter().all(|result| result.len() <= CAP));
    has(
        &results[0],
        "line 1697\n[Lines 1-1697 of 100000 shown. To see more, read with offset=1698]",
    );
    has(
        &results[1],
        "line 99998\nline 99999\n[Lines 99998-99999 of 100000 shown",
    );
    has(&results[2], "ends at line 100000");
    has(
        &results[3],
        "字\n[Line 1 goes on. To see more, read with offset=1 and column=15871]",
    );
    assert_eq!(results[4], "字字");
}

fn a_missing_file_lists_near_matches(scene: Scene) {
    scene.write("docs/notes.txt", "").write("zebra.rs", "");
    let result = scene.result("read_file", json!({"path": "note.txt"}));
    assert_eq!(
        result,
        "Error: `note.txt` does not exist. Did you mean: docs/notes.txt"
    );
}

fn with_no_near_match_it_lists_what_is_there(scene: Scene) {
    let read = |path: &str| scene.result("read_file", json!({"path": path}));
    has(&read("qqq"), "The current folder holds: nothing");
    scene.write("docs/notes.txt", "").write("zebra.rs", "");
    has(&read("qqq"), "The current folder holds: docs/, zebra.rs");
    has(&read("docs/old/qqq"), "`docs` holds: docs/notes.txt");
    (0..20).for_each(|number| _ = scene.write(&format!("docs/{number}"), ""));
    has(&read("docs/qqq"), "and 9 more");
}

fn stays_inside_the_workspace(scene: Scene) {
    scene
        .write("../notes.txt", "private")
        .write("docs/notes.txt", "public");
    for path in [
        json!("../notes.txt"),
        json!("missing/../../notes.txt"),
        json!(scene.path("../notes.txt")),
    ] {
        let wanted = [
            ("write_file", json!({"path": path, "content": "x"})),
            ("edit_file", json!({"path": path, "old": "p", "new": "q"})),
            ("read_file", json!({"path": path})),
            ("list_dir", json!({"path": path})),
            ("grep_search", json!({"path": path, "pattern": "p"})),
        ];
        scene
            .results(&["-y"], wanted)
            .iter()
            .for_each(|it| has(it, "outside the workspace"));
    }
    assert_eq!(scene.read("../notes.txt"), "private");
    assert_eq!(
        scene.result("read_file", json!({"path": scene.path("docs/notes.txt")})),
        "public"
    );
}

fn keeps_out_of_secrets_and_git(scene: Scene) {
    scene
        .write("app/.env", "X=hunter2")
        .write(".env.local", "X=hunter2")
        .write(".env.example", "X=");
    scene
        .write(".git/config", "")
        .write(".env~", "X=hunter2")
        .write(".env.local.sample", "X=");
    let reads =
        ["app/.env", ".env.local", "app/.ENV"].map(|path| ("read_file", json!({"path": path})));
    let writes = [".env", ".git/config", "sub/.GIT/hooks/x"].map(|path| {
        (
            "write_file",
            json!({"path": path, "content": "x", "create_dirs": true}),
        )
    });
    scene
        .results(&["-y"], writes.into_iter().chain(reads))
        .iter()
        .for_each(|result| has(result, "Error"));
    assert_eq!(
        scene.result("grep_search", json!({"pattern": "X="})),
        ".env.example:1: X=\n.env.local.sample:1: X=\n\
         [Skipped, since they may hold secrets: .env.local, .env~, app/.env]"
    );
    assert!(scene.read(".git/config").is_empty() && !scene.exists(".env") && !scene.exists("sub"));
}

fn listing_and_search_honour_gitignore(scene: Scene) {
    scene
        .write(".gitignore", "target/\n*.log\n")
        .write("target/a.rs", "needle");
    scene
        .write("src/a.rs", "needle")
        .write("src/b.log", "needle")
        .write("src/deep/c.md", "needle");
    let results = scene.results(
        &[],
        [
            ("list_dir", json!({})),
            ("list_dir", json!({"path": "src", "depth": 2})),
            ("list_dir", json!({"glob": "*.rs"})),
            (
                "grep_search",
                json!({"pattern": "need.e", "glob": "src/**/*.md"}),
            ),
            ("grep_search", json!({"pattern": "needle("})),
        ],
    );
    assert_eq!(
        results[..4],
        [
            ".gitignore\nsrc/\n",
            "src/a.rs\nsrc/deep/\nsrc/deep/c.md\n",
            "src/a.rs\n",
            "src/deep/c.md:1: needle\n"
        ]
    );
    has(&results[4], "not a regular expression");
}

fn listing_and_search_are_capped(scene: Scene) {
    for number in 0..300 {
        scene.write(
            &format!("{number:080}.txt"),
            format!("{0}needle{0}", "x".repeat(5000)),
        );
    }
    for result in scene.results(
        &[],
        [
            ("list_dir", json!({})),
            ("grep_search", json!({"pattern": "needle"})),
        ],
    ) {
        assert!(result.len() <= CAP && result.ends_with("glob]"), "{result}");
    }
}

fn an_empty_file_is_written_and_pointed_out(scene: Scene) {
    has(
        &scene.result("write_file", json!({"path": "a", "content": ""})),
        "a, but it is empty",
    );
    assert!(scene.exists("a"));
}

fn a_missing_folder_needs_create_dirs(scene: Scene) {
    has(
        &scene.result("write_file", json!({"path": "a/b/c.txt", "content": "x"})),
        "create_dirs",
    );
    assert!(!scene.exists("a"));
    scene.result(
        "write_file",
        json!({"path": "a/b/c.txt", "content": "x", "create_dirs": true}),
    );
    assert_eq!(scene.read("a/b/c.txt"), "x");
}

fn an_edit_changes_only_its_own_bytes(scene: Scene) {
    let before = "第一行\r\n红色的茶壶\r\nmixed\nend";
    let after = "第一行\r\n蓝色的\r\n茶壶\r\nmixed\nend";
    let encoders: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        gbk,
        |text| utf16(&format!("\u{feff}{text}")),
        |text| [b"\xEF\xBB\xBF\xFF", text.as_bytes()].concat(),
    ];
    for encode in encoders {
        scene.write("a.txt", encode(before));
        let edit = json!({"path": "a.txt", "old": "行\n红色的茶壶\nmixed\n", "new": "行\n蓝色的\n茶壶\nmixed\n"});
        has(&scene.result("edit_file", edit), "Changed");
        assert_eq!(fs::read(scene.path("a.txt")).unwrap(), encode(after));
    }
}

fn an_edit_keeps_a_macs_line_ends(scene: Scene) {
    scene.write("a.csv", "a,b\r1,2\r3,4\r");
    scene.result(
        "edit_file",
        json!({"path": "a.csv", "old": "2\n3", "new": "2\n5,6\n7"}),
    );
    assert_eq!(scene.read("a.csv"), "a,b\r1,2\r5,6\r7,4\r");
}

fn an_edit_that_is_unclear_changes_nothing(scene: Scene) {
    let text = "let count = 1;\nlet total = 1;\n";
    scene
        .write("a.rs", text)
        .write("big.txt", "x".repeat(10 * 1024 * 1024) + "y");
    let edits = [
        ("a.rs", "= 1"),
        ("a.rs", "let count=1;"),
        ("a.rs", ""),
        ("big.txt", "y"),
    ];
    let results = scene.results(
        &["-y"],
        edits.map(|(path, old)| ("edit_file", json!({"path": path, "old": old, "new": "z"}))),
    );
    let reasons = [
        "more than once (lines 1 and 2)",
        "nearest is line 1",
        "empty",
        "10 MiB",
    ];
    results
        .iter()
        .zip(reasons)
        .for_each(|(result, reason)| has(result, reason));
    assert_eq!(scene.read("a.rs"), text);
}

fn unix_links_and_modes(scene: Scene) {
    scene
        .write("../out/secret", "private")
        .write(".env", "X=private")
        .write("run.sh", "echo one");
    let setup = "ln -s ../out door; ln -s ../nowhere loose; ln -s .env plain; ln -s run.sh alias; mkfifo pipe; chmod 750 run.sh";
    assert_eq!(
        scene.result("run_command", json!({"command": setup})),
        "[no output]"
    );
    let reads = ["door/secret", "gone/../door/secret", "plain", "pipe"]
        .map(|path| ("read_file", json!({"path": path})));
    let writes =
        ["door/new", "loose"].map(|path| ("write_file", json!({"path": path, "content": "x"})));
    scene
        .results(&["-y"], writes.into_iter().chain(reads))
        .iter()
        .for_each(|result| has(result, "Error"));
    lacks(
        &scene.result("grep_search", json!({"pattern": "private"})),
        "private",
    );
    assert!(!scene.exists("../out/new") && !scene.exists("../nowhere"));

    let mode = || fs::metadata(scene.path("run.sh")).unwrap().permissions();
    let before = mode();
    scene.result(
        "edit_file",
        json!({"path": "alias", "old": "one", "new": "two"}),
    );
    assert_eq!(
        (scene.read("run.sh").as_str(), mode()),
        ("echo two", before)
    );
    assert!(scene.path("alias").is_symlink());
}

fn an_edit_that_misses_by_a_sign_is_shown_the_real_line(scene: Scene) {
    let lines = [
        "x = 1",
        "print(“好”)",
        "他说：「明天见」。",
        "title = «Привет»",
        "it’s 5–7",
    ];
    scene.write("a", lines.join("\n"));
    let misses = ["\"好\"", "他说:\"明天见\"", "\"Привет\"", "it's 5-7"];
    let edits = misses.map(|old| ("edit_file", json!({"path": "a", "old": old, "new": "z"})));
    for (at, result) in scene.results(&["-y"], edits).iter().enumerate() {
        has(
            result,
            &format!("nearest is line {}:\n{}", at + 2, lines[at + 1]),
        );
    }
}

fn an_edit_of_all_changes_every_place(scene: Scene) {
    scene.write("a", gbk("红色的茶壶\r\n红色的杯子，红色的盘子\r\n"));
    let edit = |all| json!({"path": "a", "old": "红色", "new": "深蓝色", "all": all});
    has(&scene.result("edit_file", edit(false)), "set `all` to true");
    scene.result("edit_file", edit(true));
    assert_eq!(
        fs::read(scene.path("a")).unwrap(),
        gbk("深蓝色的茶壶\r\n深蓝色的杯子，深蓝色的盘子\r\n")
    );
}

fn a_file_of_exactly_the_limit_can_be_changed(scene: Scene) {
    scene.write("big.txt", "x".repeat(10 * 1024 * 1024 - 1) + "y");
    has(
        &scene.result(
            "edit_file",
            json!({"path": "big.txt", "old": "y", "new": "z"}),
        ),
        "Changed",
    );
}

fn a_search_can_show_context(scene: Scene) {
    scene.write("a", "1\n2\nhit\n4\nhit\n6\n7\n8\nhit");
    assert_eq!(
        scene.result("grep_search", json!({"pattern": "hit", "context": 1})),
        "a-2- 2\na:3: hit\na-4- 4\na:5: hit\na-6- 6\na-8- 8\na:9: hit\n"
    );
}

fn a_search_finds_an_accent_in_either_form(scene: Scene) {
    scene.write("a", "caf\u{e9}\ncafe\u{301}\ncafe\n");
    for pattern in ["caf\u{e9}", "cafe\u{301}"] {
        let found = scene.result("grep_search", json!({"pattern": pattern}));
        assert_eq!(found, "a:1: caf\u{e9}\na:2: cafe\u{301}\n");
    }
}

fn several_edits_are_made_in_order_or_not_at_all(scene: Scene) {
    let edits = |pairs: &[(&str, &str)]| {
        let edits = Vec::from_iter(
            pairs
                .iter()
                .map(|(old, new)| json!({"old": old, "new": new})),
        );
        ("edit_file", json!({"path": "a.txt", "edits": edits}))
    };
    let everywhere = json!({"path": "b.txt", "edits": [{"old": "x", "new": "y", "all": true}]});
    scene
        .write("b.txt", "x x")
        .results(&["-y"], [("edit_file", everywhere)]);
    assert_eq!(scene.read("b.txt"), "y y");

    scene.write("a.txt", "\u{feff}one\r\ntwo\r\n三\r\n");
    let both_forms =
        json!({"path": "a.txt", "old": "one", "new": "1", "edits": [{"old": "two", "new": "2"}]});
    let results = scene.results(
        &["-y"],
        [
            edits(&[("one", "1"), ("four", "4")]),
            ("edit_file", both_forms),
            ("edit_file", json!({"path": "a.txt", "old": "one"})),
            edits(&[]),
            edits(&[("one", "1\nhalf"), ("half", "1.5"), ("三", "3")]),
        ],
    );
    has(
        &results[0],
        "not changed at all, since edit 2 of 2 fails: `old` is not there",
    );
    results[1..4]
        .iter()
        .for_each(|result| has(result, "Give either both `old` and `new`, or only `edits`"));
    has(
        &results[4],
        "4 lines.\n@@ -1,3 +1,4 @@\n-one\n+1\n+1.5\n two\n-三\n+3",
    );
    assert_eq!(scene.read("a.txt"), "\u{feff}1\r\n1.5\r\ntwo\r\n3\r\n");
}
