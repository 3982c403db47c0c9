//! What a checkpoint reaches, and how the user hears of what it does not.

use super::confined::as_an_ordinary_user;
use super::undo::{shown, turn};
use super::{UNCONFINED, run, write};
use crate::v06::{OWNER, code_in, on_telegram};
use serde_json::json;
use testkit::{Scene, call, has, lacks, say};

tests![
    unix_no_secret_in_the_home_folder_is_copied_under_any_name,
    only_the_question_about_changing_a_secret_warns_of_undo,
    unix_a_secret_that_an_earlier_release_copied_is_not_shown,
    unix_ignored_files_come_back_but_not_what_a_build_remakes,
    unix_no_turn_is_passed_over_in_silence,
    the_question_in_a_chat_names_what_could_not_come_back,
    unix_a_renamed_folder_comes_back_with_all_that_has_no_copy,
    unix_a_deleted_repository_is_named,
    unix_a_tree_deeper_than_the_limit_on_open_files_comes_back,
    unix_read_only_and_unreadable_things_come_back,
];

fn picture(scene: &Scene) -> String {
    scene.sh("find . -type f | sort | xargs cksum; find . | sort | xargs ls -ld | cut -c1-10")
}

fn unix_no_secret_in_the_home_folder_is_copied_under_any_name(mut scene: Scene) {
    let home = scene.path("").display().to_string();
    let named = scene.path("cloud.json").display().to_string();
    scene
        .set("HOME", &home)
        .set("GOOGLE_APPLICATION_CREDENTIALS", &named);
    let secrets = [
        ".ssh/id_rsa",
        ".ssh/config",
        ".aws/credentials",
        ".config/gh/hosts.yml",
    ];
    let in_a_project = [
        "app/prod.env",
        "app/server.pem",
        "app/.npmrc",
        "app/data/id_rsa",
    ];
    for path in secrets
        .into_iter()
        .chain(in_a_project)
        .chain(["cloud.json"])
    {
        scene.write(path, format!("made-up {path}"));
    }
    scene
        .write("app/.gitignore", "data/\n*.env")
        .write("app/secrets.py", "plain source");
    scene
        .write("../outside", "made-up too")
        .sh("ln app/server.pem linked-before");
    std::thread::sleep(std::time::Duration::from_millis(50)); // so that they are older than the command

    let work = "ln .ssh/id_rsa linked; mv .aws cloud; mv app/prod.env settings; rm .ssh/config; \
                echo 'made-up more' >> app/.npmrc; echo 'made-up new' > .ssh/other";
    // To the second command, the new names are those of files that were always there.
    turn(&scene, &["go"], [run(work), run("mv ../outside moved-in")]);
    let screen = shown(&scene, "/diff") + &shown(&scene, "/undo");
    lacks(&screen, "made-up");
    for path in [".ssh/config", ".ssh/other", "app/.npmrc", "linked"] {
        has(
            &screen,
            &format!("  {path}: can't be undone, because it may hold secrets"),
        );
    }
    assert!(scene.exists(".aws/credentials") && scene.exists("app/prod.env"));
    let store = std::fs::read(scene.path("../home/undo/agent.db")).unwrap();
    has(&String::from_utf8_lossy(&store), "plain source");
    assert_eq!(
        scene.sh("grep -ao 'made-up [a-z./]*' -r ../home/undo; true"),
        ""
    );
}

fn only_the_question_about_changing_a_secret_warns_of_undo(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    let read = call("read_file", json!({"path": "prod.env"}));
    scene
        .write("prod.env", "A=made-up")
        .script([read, write("prod.env", "A=2"), say("ok")]);
    let _gateway = scene.serve(&["--yes"]);
    let question = telegram.say(OWNER, "go").reply(OWNER);
    lacks(&question, "/undo");
    let question = telegram
        .say(OWNER, &format!("yes {}", code_in(&question)))
        .reply(OWNER);
    has(&question, "/undo can't take back a change to prod.env.");
    telegram
        .say(OWNER, &format!("yes {}", code_in(&question)))
        .reply(OWNER);
    lacks(&telegram.say(OWNER, "/diff").reply(OWNER), "A=");
    assert_eq!(scene.read("prod.env"), "A=2");
}

fn unix_a_secret_that_an_earlier_release_copied_is_not_shown(scene: Scene) {
    turn(scene.write("a", "made-up"), &["go"], [run("rm a")]);
    let store = rusqlite::Connection::open(scene.path("../home/undo/agent.db")).unwrap();
    store
        .execute("UPDATE differences SET path = CAST('id_rsa' AS BLOB)", ())
        .unwrap();
    let screen = shown(&scene, "/diff");
    has(&screen, "id_rsa (deleted), not shown: it may hold secrets");
    lacks(&screen, "made-up");
}

fn unix_ignored_files_come_back_but_not_what_a_build_remakes(scene: Scene) {
    scene
        .write(".gitignore", "data/\n*.log\ntarget/\n")
        .write("fix.rs", "broken");
    scene
        .write("data/dev.db", "rows")
        .write("a.log", "lines")
        .write("target/app", "made by rustc");
    scene
        .write("env/.gitignore", "*")
        .write("env/pyvenv.cfg", "")
        .write("env/x.py", "made by pip");
    turn(&scene, &["fix"], [write("fix.rs", "fixed")]);
    turn(
        &scene,
        &["--continue", "clean"],
        [run("rm -r data/dev.db a.log target")],
    );
    let screen = shown(&scene, "/undo");
    has(
        &screen,
        "target/: can't be undone, because it is a folder that a build remakes",
    );
    has(&screen, "Only partly taken back. Not put back: target/.");
    assert_eq!(
        ["fix.rs", "data/dev.db", "a.log"].map(|it| scene.read(it)),
        ["fixed", "rows", "lines"]
    );
    assert_eq!(scene.sh("grep -rl 'made by' ../home/undo; true"), "");
}

fn unix_no_turn_is_passed_over_in_silence(scene: Scene) {
    scene
        .write(".gitignore", "build/")
        .write("build/a", "")
        .write(".git/HEAD", "");
    turn(&scene, &["fix"], [write("a", "x")]);
    let session = scene.query("SELECT id FROM sessions").remove(0);
    turn(&scene, &["--continue", "clean"], [run("rm build/a")]);
    turn(
        &scene,
        &["--continue", "commit"],
        [run("echo x > .git/HEAD")],
    );
    turn(&scene, &["elsewhere"], [write("b", "x")]);
    for command in ["/diff", "/undo"] {
        let outcome = scene.run(&["--resume", &session, command]).exits(0);
        outcome
            .says("is on record: \"commit\", \"clean\".")
            .says("another session's: \"elsewhere\".");
    }
}

fn the_question_in_a_chat_names_what_could_not_come_back(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    for name in ["a", "b", "c", "d", "e", "f", "g", "video"] {
        let file = std::fs::File::create(scene.path(&format!("{name}.mp4"))).unwrap();
        file.set_len(11 << 20).unwrap();
    }
    let _gateway = scene
        .script([run("rm video.mp4"), say("ok")])
        .serve(&["--allow", "run_command"]);
    let question = telegram.say(OWNER, "go").reply(OWNER);
    has(
        &question,
        "/undo can't take back a change to video.mp4, a.mp4,",
    );
    telegram
        .say(OWNER, &format!("no {}", code_in(&question)))
        .reply(OWNER);
    assert!(!scene.exists("../home/undo"));
}

fn unix_a_renamed_folder_comes_back_with_all_that_has_no_copy(scene: Scene) {
    scene
        .write(".gitignore", "/lib/node_modules")
        .write("lib/a.rs", "code")
        .write("lib/.env", "A=1");
    scene
        .write("lib/.git/HEAD", "history")
        .write("lib/node_modules/x.js", "");
    scene.write("lib/deep/big", vec![b'x'; 11 << 20]);
    let before = picture(&scene);
    turn(&scene, &["go"], [run("mv lib core")]);
    let after = picture(&scene);
    let screen = shown(&scene, "/undo");
    has(&screen, "core/.git/: renamed to lib/.git/\n");
    has(&screen, "Undone. Another");
    assert_eq!(picture(&scene), before);
    shown(&scene, "/redo");
    assert_eq!(picture(&scene), after);
}

fn unix_a_deleted_repository_is_named(scene: Scene) {
    scene
        .write("lib/a.rs", "code")
        .write("lib/.git/HEAD", "")
        .write(".git/HEAD", "");
    std::thread::sleep(std::time::Duration::from_millis(50)); // a tick of the disk's clock
    turn(&scene, &["go"], [run("rm -r lib .git; mkdir .git")]);
    let screen = shown(&scene, "/undo");
    has(
        &screen,
        "Only partly taken back. Not put back: .git/, lib/.git/.",
    );
    lacks(&screen, "Undone");
}

fn unix_a_tree_deeper_than_the_limit_on_open_files_comes_back(scene: Scene) {
    let deep = "d/".repeat(300) + "leaf";
    scene
        .write(&deep, "precious")
        .script([run("mv d e"), say("ok")]);
    let limited = |line: &str| {
        scene.sh(&format!(
            "ulimit -n 64; \"$0\" {} {line}",
            UNCONFINED.join(" ")
        ))
    };
    limited("go");
    limited("/undo");
    assert!(scene.read(&deep) == "precious" && !scene.exists("e"));
    limited("/redo");
    assert!(scene.exists(&deep.replacen('d', "e", 1)) && !scene.exists("d"));
}

/// Modes mean nothing to root.
fn unix_read_only_and_unreadable_things_come_back(scene: Scene) {
    let scene = as_an_ordinary_user(&scene);
    for path in ["locked/in/a", "shut/b", "secret", "moved/in/c"] {
        scene.write(path, path);
    }
    scene.sh("chmod -R a-w locked moved/in");
    let before = picture(&scene);
    let work = "chmod -R u+w locked; rm -r locked; mv moved there; echo more >> secret; \
                chmod 0 shut secret; mkdir -p new/in; touch new/in/d; chmod -R a-w new";
    turn(&scene, &["go"], [run(work)]);
    has(&scene.run(&["/undo"]).exits(0).stderr, "Undone.");
    assert_eq!(picture(&scene), before);
    scene.run(&["/redo"]).exits(0);
    scene.sh("chmod -R u+rwx .");
    assert!(scene.read("secret") == "secretmore\n" && scene.exists("new/in/d"));
}
