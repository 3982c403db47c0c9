//! An undo keeps whatever it overwrites or removes, and `/redo` brings that back.

use super::undo::{shown, start_waiting, turn};
use super::{run, write};
use testkit::{Scene, has, lacks};

tests![
    unix_what_the_user_saved_during_a_command_comes_back,
    unix_so_does_a_save_that_the_same_turn_overwrote,
    turns_are_redone_in_order_and_the_model_is_told,
    a_redo_overwrites_nothing_and_still_brings_back_all,
    unix_a_file_that_has_grown_past_the_limit_is_kept_too,
    an_old_version_stays_on_record_when_its_file_is_left,
    unix_the_last_releases_store_is_undone_and_redone,
];

fn unix_what_the_user_saved_during_a_command_comes_back(scene: Scene) {
    scene.write("notes.md", "old");
    let agent = start_waiting(&scene, "true");
    scene
        .write("essay.md", "my essay")
        .write("notes.md", "my notes")
        .write("../go", "");
    agent.finish().exits(0);

    has(&shown(&scene, "/undo"), "/redo brings back");
    assert!(!scene.exists("essay.md") && scene.read("notes.md") == "old");
    turn(&scene, &["something else"], [write("b", "x")]);
    scene.run(&["/redo"]).exits(0).says("Redone.");
    assert_eq!(
        ["essay.md", "notes.md", "b"].map(|it| scene.read(it)),
        ["my essay", "my notes", "x"]
    );
    scene
        .run(&["/redo"])
        .exits(2)
        .says("there is nothing to redo");
}

fn unix_so_does_a_save_that_the_same_turn_overwrote(scene: Scene) {
    let wait = run("touch ../started; until [ -e ../go ]; do sleep 0.01; done");
    scene.write("notes.md", "old");
    scene.script([
        wait,
        write("notes.md", "the model's"),
        run("rm essay.md"),
        testkit::say("ok"),
    ]);
    let agent = scene.spawn(&["--yes", "--allow", "run_command", "go"], "");
    testkit::wait_until(|| "the command".into(), || scene.exists("../started"));
    scene
        .write("essay.md", "my essay, ")
        .write("notes.md", "my notes")
        .write("../go", "");
    agent.finish().exits(0);

    scene
        .run(&["/undo"])
        .exits(0)
        .says("came and went within the turn, or beside a background command, are in");
    assert_eq!(scene.read("notes.md"), "old");
    assert_eq!(
        scene.sh("cat ../home/undo/overwritten/*"),
        "my essay, my notes"
    );
}

fn turns_are_redone_in_order_and_the_model_is_told(scene: Scene) {
    scene
        .run(&["/redo"])
        .exits(2)
        .says("there is nothing to redo");
    turn(scene.write("a", "0"), &["first"], [write("a", "1")]);
    turn(&scene, &["--continue", "second"], [write("a", "2")]);
    let steps = [
        ("/undo 2\n/undo --help\n", 2, "2"),
        ("/undo\n/undo\n", 0, "0"),
        ("/redo 2\n", 2, "0"),
        ("/redo\n", 0, "1"),
        ("/redo\n", 0, "2"),
        ("/undo\n", 0, "1"),
    ];
    for (lines, status, content) in steps {
        scene.pipe(&["--continue"], lines).exits(status);
        assert_eq!(scene.read("a"), content, "after {lines}");
    }
    turn(&scene, &["--continue", "and now"], []);
    has(
        &scene.provider.last().text(),
        "has brought back the turn \"second\".\n  a: put back",
    );
}

fn a_redo_overwrites_nothing_and_still_brings_back_all(scene: Scene) {
    scene.write("a", "old").write("a.redo", "another file");
    turn(
        &scene,
        &["go"],
        ["a", "b", "c", "new/d"].map(|path| write(path, "taken")),
    );
    shown(&scene, "/undo");
    scene
        .write("a", "user's")
        .write("b", "user's")
        .write("new", "a file now");
    has(
        &shown(&scene, "/redo"),
        "b: left, because it has changed since. What /undo took goes to b.redo",
    );
    let users = ["a", "b", "new", "a.redo"].map(|path| scene.read(path));
    assert_eq!(users, ["user's", "user's", "a file now", "another file"]);
    assert_eq!(
        ["a.redo2", "b.redo", "c", "d.redo"].map(|path| scene.read(path)),
        ["taken"; 4]
    );
}

fn unix_a_file_that_has_grown_past_the_limit_is_kept_too(scene: Scene) {
    turn(
        scene.write("log", "small"),
        &["go"],
        [run("head -c 11000000 /dev/zero >> log")],
    );
    for _ in 0..2 {
        shown(&scene, "/undo");
        assert_eq!(scene.read("log"), "small");
        shown(&scene, "/redo");
        assert_eq!(scene.read("log").len(), 11_000_005);
    }
    has(&shown(&scene, "/diff"), "log, not shown: it is over 10 MiB");
}

fn an_old_version_stays_on_record_when_its_file_is_left(scene: Scene) {
    turn(
        scene.write("a", "precious\n"),
        &["go"],
        [write("a", "junk\n")],
    );
    has(
        &shown(scene.write("a", "junk, touched\n"), "/undo"),
        "Nothing could be put back",
    );
    lacks(&shown(&scene, "/redo"), "a.redo");
    has(&shown(&scene, "/diff"), "-precious");
}

/// The fixture has the turn "Tidy up", and then "Clear out", whose agent was killed after `rm c.txt`.
fn unix_the_last_releases_store_is_undone_and_redone(scene: Scene) {
    scene.write(
        "../home/undo/agent.db",
        include_bytes!("../../fixtures/0ed3951/undo.db"),
    );
    let store = rusqlite::Connection::open(scene.path("../home/undo/agent.db")).unwrap();
    let here = dunce::canonicalize(scene.path("")).unwrap();
    for table in ["turns", "files"] {
        store
            .execute(
                &format!("UPDATE {table} SET workspace = ?"),
                [here.to_str()],
            )
            .unwrap();
    }
    drop(store);
    scene
        .write(".gitignore", "*.log\n")
        .write("a.txt", "new a\n")
        .write("new.txt", "made\n");
    scene
        .write("run.sh", "echo hi\n")
        .sh("chmod 644 .gitignore *.txt; chmod 755 run.sh; ln -s run.sh link");
    let state = || scene.sh("grep -r . . | sort; ls -l run.sh | cut -c1-10; readlink link");
    let as_it_was_left = state();

    scene
        .run(&["/undo"])
        .exits(0)
        .says("\"Clear out\"")
        .says("c.txt: put back");
    scene.run(&["/diff"]).exits(0).says("-old a\n  │ +new a");
    scene
        .run(&["/undo"])
        .exits(0)
        .says("debug.log: can't be undone, because it is ignored");
    assert_eq!(
        state(),
        "./.gitignore:*.log\n./a.txt:old a\n./c.txt:sea\n./old/b.txt:bee\n./run.sh:echo hi\n\
         -rw-r--r--\na.txt\n"
    );
    scene.pipe(&[], "/redo\n/redo\n").exits(0);
    assert_eq!(state(), as_it_was_left);
}
