//! These need bubblewrap. Each aims only at files, sockets and servers that it has made.

pub mod background;
pub mod commits;
pub mod guards;
pub mod hosts;
pub mod questions;
pub mod readers;
pub mod rules;
pub mod sight;
pub mod walls;
pub mod work;

use super::{command, run};
use testkit::{Outcome, Scene, say};

const SANDBOX: [&str; 2] = ["--sandbox", "--yes"];
const AS_NOBODY: &str = r#"#!/bin/sh
chown -hR 65534 ..
exec setpriv --reuid=65534 --regid=65534 --clear-groups "${0%/*}/agent" "$@"
"#;
const NOTE: &str = "[The sandbox has probably refused";

/// The results of these commands, one reply each.
fn confined<const N: usize>(scene: &Scene, commands: [&str; N]) -> [String; N] {
    scene
        .results_in_turn(&SANDBOX, commands.map(command))
        .try_into()
        .unwrap()
}

/// What the user is shown of one command.
fn watched(scene: &Scene, command: &str) -> Outcome {
    scene
        .script([run(command), say("ok")])
        .run(&["--sandbox", "--yes", "go"])
        .exits(0)
}

/// If we are root, the agent in the scene that is returned is `nobody`, and owns all of it.
pub(super) fn as_an_ordinary_user(scene: &Scene) -> Scene {
    let mut stage = scene.stage.clone();
    if scene.sh("id -u").trim() == "0" {
        if !scene.exists("../agent") {
            // It could not reach the binary where that is. And `cp` makes the files that are run,
            // since one that another of our threads may still hold open for writing can't be.
            scene.write("../script", AS_NOBODY);
            scene.sh("cp \"$0\" ../agent; cp ../script ../start; chmod 755 .. ../start ../agent");
        }
        stage.binary = scene.path("../start");
    }
    Scene::in_sight_of_a_sandbox(&stage)
}
