//! Where the sandbox can't start, nothing runs. These need no bubblewrap.

use super::{UNCONFINED, command, run};
use serde_json::json;
use testkit::{Outcome, Scene, has, lacks};

tests![
    a_sandbox_that_cannot_start_says_why_and_runs_nothing,
    unix_without_the_flag_commands_are_as_they_were,
    the_demo_plays_with_no_sandbox,
];

fn refused(scene: &Scene) -> Outcome {
    let outcome = scene.run(&[&UNCONFINED[..], &["--sandbox", "go"]].concat());
    assert!(scene.provider.count() == 0 && !scene.exists("ran"));
    outcome
        .exits(2)
        .says("the sandbox cannot start, so nothing is run")
}

fn a_sandbox_that_cannot_start_says_why_and_runs_nothing(mut scene: Scene) {
    scene.provider.then_always(run("touch ran"));
    if cfg!(windows) {
        refused(&scene).says("WSL");
    }
    if !cfg!(target_os = "linux") {
        return;
    }
    let install = |scene: &Scene, file: &str, script: &str| {
        scene.write("../script", format!("#!/bin/sh\n{script}\n"));
        scene.sh(&format!(
            "PATH=/bin; mkdir -p ../bin; cp ../script {file}; chmod +x {file}"
        ));
    };
    // The first of the two folders is the workspace, where a command could have put it.
    let path = format!(
        "{}:{}",
        scene.path("").display(),
        scene.path("../bin").display()
    );
    scene.sh("mkdir ../bin; ln -s /bin/sh ../bin/sh");
    install(scene.set("PATH", &path), "bwrap", ": > ran");
    refused(&scene).says("apt install bubblewrap");

    install(
        &scene,
        "../bin/bwrap",
        "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
    );
    refused(&scene)
        .says("setting up uid map: Permission denied")
        .says("AppArmor");

    install(
        &scene,
        "../bin/bwrap",
        "while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"",
    );
    refused(&scene).says("did not confine");
}

fn unix_without_the_flag_commands_are_as_they_were(scene: Scene) {
    has(
        &scene.results(&["--yes"], [command("touch ../a")])[0],
        "needs --allow run_command",
    );
    let leave = (
        "run_command",
        json!({"command": "touch ../b", "unconfined": true}),
    );
    scene.results(&UNCONFINED, [command("touch ../a"), leave]);
    lacks(&scene.provider.last().body["tools"].to_string(), "sandbox");
    assert!(scene.exists("../a") && !scene.exists("../b"));
}

fn the_demo_plays_with_no_sandbox(mut scene: Scene) {
    let outcome = scene
        .set("PATH", "")
        .run(&["--demo"])
        .exits(0)
        .says("price.py: put back");
    if !cfg!(target_os = "macos") {
        outcome
            .says("its commands will not be run")
            .says("is switched off");
    }
}
