//! Pictures on their way to a model, and in a session.

use super::add_office_files;
use serde_json::json;
use testkit::{Scene, Step, call, calls, has, lacks, say};

tests![
    a_picture_is_sent_over_each_protocol,
    a_picture_outlasts_the_json_protocol,
    a_model_that_cannot_see_is_told_and_so_is_the_user,
    a_server_that_refuses_pictures_is_asked_without_them,
    an_error_that_is_not_about_pictures_does_not_stop_them,
    a_picture_is_stored_once_resumed_and_deleted,
    pictures_go_first_when_the_window_is_full,
    a_bad_or_secret_picture_is_not_sent,
];

fn read(path: &str) -> Step {
    call("read_file", json!({"path": path}))
}

/// How many pictures each request has had.
fn counts(scene: &Scene) -> Vec<usize> {
    scene.provider.pictures().iter().map(Vec::len).collect()
}

fn a_picture_is_sent_over_each_protocol(scene: Scene) {
    add_office_files(&scene, &["shot.png", "photo.jpg"]);
    for api in ["chat", "messages", "responses"] {
        // The picture's result is not the last, and nothing may come between the two.
        let both = calls([
            ("read_file", json!({"path": "photo.jpg"})),
            ("calc", json!({"expression": "1+1"})),
        ]);
        scene
            .script([both, say("ok")])
            .run(&["--api", api, "--trace", "../t.jsonl", "看@shot.png的总数"])
            .says("Attached shot.png")
            .answers("ok");
        let pictures = scene.provider.pictures().pop().unwrap();
        assert!(pictures[0].starts_with(b"\x89PNG") && pictures[1].starts_with(b"\xFF\xD8"));
        lacks(&String::from_utf8_lossy(&pictures[1]), "Secret Street");
        has(
            &scene.provider.last().texts("tool")[0],
            "[Picture \"photo.jpg\", 157×1568]",
        );
        let question = &scene.provider.last().texts("user")[0];
        has(question, "的总数\n\n[Picture \"shot.png\"");
        has(&scene.read("../t.jsonl"), "[left out of the trace]");
        lacks(&scene.read("../t.jsonl"), "iVBOR");
    }
    assert_eq!(counts(&scene), [1, 2, 1, 2, 1, 2]);
}

fn a_picture_outlasts_the_json_protocol(scene: Scene) {
    add_office_files(&scene, &["shot.png"]);
    let script = [
        r#"{"tool": "read_file", "args": {"path": "shot.png"}}"#,
        r#"{"answer": "ok"}"#,
    ];
    scene
        .script(script.map(say))
        .run(&["--protocol", "json", "see @shot.png"])
        .answers("ok");
    assert_eq!(counts(&scene), [1, 2]);
    assert_eq!(
        scene.provider.last().messages().len(),
        4,
        "the roles still take turns"
    );
}

fn a_model_that_cannot_see_is_told_and_so_is_the_user(scene: Scene) {
    add_office_files(&scene, &["shot.png"]);
    // The table of models says that this one can't.
    for flags in [["--vision", "off"], ["--model", "glm-4.7"]] {
        scene
            .script([read("shot.png"), say("ok")])
            .run(&[&flags[..], &["see @shot.png"]].concat())
            .says("can't see pictures");
        let sent = scene.provider.last();
        has(&sent.texts("tool")[0], "[Picture \"shot.png\", 400×100]");
        assert_eq!(
            sent.text().matches("You can't see those pictures").count(),
            2
        );
    }
    scene
        .script([say("ok")])
        .run(&[
            "--continue",
            "--model",
            "glm-4.7",
            "--vision",
            "on",
            "look again",
        ])
        .answers("ok");
    lacks(&scene.provider.last().text(), "can't see");
    assert_eq!(counts(&scene), [0, 0, 0, 0, 2]);
}

fn a_server_that_refuses_pictures_is_asked_without_them(scene: Scene) {
    add_office_files(&scene, &["shot.png"]);
    let refusal = Step::error(400, "unknown variant `image_url`, expected `text`");
    scene.script([
        refusal,
        call("calc", json!({"expression": "1+1"})),
        say("ok"),
    ]);
    scene
        .run(&["see @shot.png"])
        .says("was not shown the pictures")
        .answers("ok");
    assert_eq!(counts(&scene), [1, 0, 0]);
    has(
        scene.provider.sent()[1].last(),
        "You can't see those pictures",
    );
}

fn an_error_that_is_not_about_pictures_does_not_stop_them(scene: Scene) {
    add_office_files(&scene, &["shot.png"]);
    scene.script([
        Step::error(400, "bad seed"),
        Step::error(400, "bad seed"),
        say("ok"),
    ]);
    scene.pipe(&[], "see @shot.png\nagain\n").says("bad seed");
    assert_eq!(counts(&scene), [1, 0, 1]);
}

fn a_picture_is_stored_once_resumed_and_deleted(scene: Scene) {
    add_office_files(&scene, &["shot.png"]);
    scene
        .script([read("shot.png"), say("ok"), say("ok")])
        .run(&["see @shot.png"])
        .answers("ok");
    std::fs::remove_file(scene.path("shot.png")).unwrap();
    scene.run(&["--continue", "and now?"]).answers("ok");
    let pictures = scene.provider.pictures();
    assert_eq!((pictures[2].len(), &pictures[2]), (2, &pictures[1]));
    assert_eq!(scene.query("SELECT id FROM pictures").len(), 1);
    lacks(&scene.query("SELECT json FROM messages").concat(), "iVBOR");

    let session = scene.query("SELECT id FROM sessions").remove(0);
    scene.run(&[&format!("/delete {session}")]).exits(0);
    assert_eq!(scene.query("SELECT id FROM pictures"), [""; 0]);
}

fn pictures_go_first_when_the_window_is_full(scene: Scene) {
    add_office_files(&scene, &["photo.jpg"]);
    scene.write("a.txt", "An old result. ".repeat(40));
    let mut script = vec![read("a.txt")];
    for number in 0..9 {
        scene.write(&format!("{number}.jpg"), testkit::office_file("photo.jpg"));
        script.push(read(&format!("{number}.jpg")));
    }
    // With no count from the server, the agent goes by its own, in which each picture has a price.
    let script = script
        .into_iter()
        .chain([say("ok")])
        .map(|step| step.usage(json!({})));
    let run = scene
        .script(script)
        .run(&["--context-window", "4096", "--tools", "read_file", "go"]);
    lacks(
        &run.says("Dropped old pictures").answers("ok").stderr,
        "Compacted",
    );
    let last = scene.provider.last().text();
    has(&last, "An old result.");
    has(&last, "It was dropped to make room");
    assert!((1..9).contains(counts(&scene).last().unwrap()));
}

fn a_bad_or_secret_picture_is_not_sent(scene: Scene) {
    add_office_files(&scene, &["vast.png"]);
    scene
        .write("text.png", "not a picture")
        .write(".ssh/codes.png", testkit::office_file("shot.png"));
    let reads =
        ["vast.png", "text.png", ".ssh/codes.png"].map(|path| ("read_file", json!({"path": path})));
    let results = scene.results(&["--yes"], reads);
    has(&results[0], "more than 64 million pixels");
    has(&results[1], "is not a PNG, JPEG");
    has(&results[2], "--yes does not cover this");
    scene
        .script([say("ok")])
        .run(&["see @.ssh/codes.png"])
        .says("Not attached");
    assert_eq!(counts(&scene), [0, 0, 0]);
}
