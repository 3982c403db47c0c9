//! What is asked, and what no longer is.

use super::SANDBOX;
use crate::v05::{finish, submit_steps};
use crate::v06::{ANN, OWNER, code_in, on_telegram};
use crate::v09::{command, run, write};
use serde_json::json;
use testkit::{Scene, Step, call, has, lacks, say};

tests![
    the_tool_as_it_is_offered,
    one_always_covers_every_confined_command_and_no_other,
    unconfined_needs_the_flag,
    accepting_a_plan_covers_its_checks_alone,
    a_commands_output_still_holds_back_a_blind_write,
    a_guest_has_no_commands_and_the_owner_is_asked,
];

const ALWAYS: &str = "Allow run_command? [y]es [a]lways{remember} [n]o:";
const EACH_TIME: &str = "Allow run_command? [y]es [n]o:";

fn unconfined(command: &str) -> Step {
    call(
        "run_command",
        json!({"command": command, "unconfined": true}),
    )
}

fn the_tool_as_it_is_offered(scene: Scene) {
    scene.script([run("touch a"), say("ok")]);
    let outcome = scene
        .run(&["--sandbox", "--tools", "run_command", "go"])
        .says("sandbox: commands");
    outcome.says("--sandbox\n"); // in the way back
    insta::assert_json_snapshot!("run_command", scene.provider.last().body["tools"]);
    has(scene.provider.last().last(), "no terminal to ask on");
    assert!(!scene.exists("a"));

    scene.script([say("ok")]).run(&["--sandbox", "go"]);
    let bytes = scene.provider.last().body.to_string().len();
    assert!(bytes < 8000, "the first request has {bytes} bytes");
}

fn one_always_covers_every_confined_command_and_no_other(scene: Scene) {
    scene.script([
        run("touch a"),
        run("touch b"),
        unconfined("touch ../c"),
        unconfined("touch ../d"),
    ]);
    let terminal =
        scene
            .script([say("Finished.")])
            .terminal(&["--sandbox", "--allow", "run_command"]);
    terminal
        .enter("go")
        .answer(ALWAYS, "a")
        .wait_for("Outside the sandbox")
        .answer(EACH_TIME, "y");
    terminal
        .wait_for("$ touch ../d")
        .answer(EACH_TIME, "n stay in")
        .wait_for("Finished.");
    assert_eq!(
        ["a", "b", "../c", "../d"].map(|it| scene.exists(it)),
        [true, true, true, false]
    );
}

fn unconfined_needs_the_flag(scene: Scene) {
    let terminal = scene
        .script([unconfined("touch a"), say("Finished.")])
        .terminal(&["--sandbox", "go"]);
    lacks(&terminal.wait_for("Finished.").screen(), "Allow");
    has(scene.provider.last().last(), "with --allow run_command");
    assert!(!scene.exists("a"));
}

fn accepting_a_plan_covers_its_checks_alone(scene: Scene) {
    let check = "touch checked; ! touch ../escaped";
    scene.script([submit_steps(
        json!([{"title": "One", "detail": "Do it.", "check": check}]),
    )]);
    scene.script([run("touch own"), finish("done", "Did it.")]);
    scene
        .write(".git/HEAD", "")
        .write(".gitignore", "target")
        .write("target/a", "");
    let terminal = scene.terminal(&["--sandbox", "--plan", "go"]);
    terminal
        .wait_for("it does approve the checks")
        .wait_for("take back a change to target/.");
    terminal.answer("[c]ancel:", "a");
    terminal
        .answer(ALWAYS, "n no need")
        .wait_for("1. Done: One");
    assert_eq!(
        ["checked", "own", "../escaped"].map(|it| scene.exists(it)),
        [true, false, false]
    );
}

fn a_commands_output_still_holds_back_a_blind_write(scene: Scene) {
    let blind = ("write_file", json!({"path": "a", "content": "a guess"}));
    let results = scene.results(
        &SANDBOX,
        [command("echo data"), command("echo more"), blind],
    );
    assert_eq!(results[1], "more\n");
    has(&results[2], "You had not yet seen");
}

fn a_guest_has_no_commands_and_the_owner_is_asked(mut scene: Scene) {
    let telegram = on_telegram(&mut scene, 4);
    scene.script([
        run("touch a"),
        say("Refused."),
        run("touch a ../b"),
        write("c", "```\n"),
        say("Done."),
    ]);
    let _gateway = scene.serve(&["--sandbox"]);
    assert_eq!(telegram.say(ANN, "go").reply(ANN), "Refused.");
    has(
        scene.provider.last().last(),
        "there is no tool `run_command`",
    );
    telegram.say(OWNER, "go");
    for _ in ["run_command", "write_file"] {
        telegram.say(
            OWNER,
            &format!("always {}", code_in(&telegram.reply(OWNER))),
        );
    }
    assert_eq!(telegram.reply(OWNER), "Done.");
    assert!(scene.exists("a") && !scene.exists("../b"));

    has(&telegram.say(ANN, "/diff").reply(ANN), "nothing to show");
    has(
        &telegram.say(OWNER, "/diff").reply(OWNER),
        "````\nc (new file)\n@@ -0,0 +1 @@\n+```\n````",
    );
    has(&telegram.say(OWNER, "/undo").reply(OWNER), "a: removed\n");
    telegram.say(OWNER, &format!("yes {}", code_in(&telegram.reply(OWNER))));
    has(&telegram.reply(OWNER), "Undone.");
    assert!(!scene.exists("a"));
}
