//! On Windows, `npx` is a batch file, and so is run by cmd.

use super::{ECHO, OWN, echo_server, list, offered, report};
use crate::v01::on_windows::on_a_share;
use serde_json::json;
use testkit::{Scene, has, lacks, say};

tests![
    a_batch_file_is_found_and_gets_its_arguments_and_variables,
    a_batch_file_is_not_started_in_the_wrong_folder,
];

/// Puts an `npx.cmd` on the PATH, beside the `npx` for Unix that Node.js installs too.
fn install_npx(scene: &mut Scene, script: &str) {
    let folder = scene.path("../Program Files/nodejs");
    scene
        .set("PATH", folder.to_str().unwrap())
        .write("../Program Files/nodejs/npx", "#!/bin/sh\n")
        .write(
            "../Program Files/nodejs/npx.cmd",
            format!("@echo off\r\n{script}\r\n"),
        );
}

fn a_batch_file_is_found_and_gets_its_arguments_and_variables(mut scene: Scene) {
    let server = echo_server();
    let entry = server.by_stdio();
    let program = entry["command"].as_str().unwrap();
    install_npx(
        &mut scene,
        &format!("set > variables.txt\r\n\"{program}\" %*"),
    );
    scene
        .set("ProgramFiles(x86)", r"C:\Old")
        .set("OTHER", "ours");
    let entry = json!({"command": "npx", "args": entry["args"], "cwd": "."});
    list(&scene, OWN, json!({"s": entry}));
    scene.script([say("ok")]).run(&["go"]).answers("ok");
    assert_eq!(offered(&scene), [ECHO]);
    has(&scene.read("variables.txt"), r"=C:\Old");
    lacks(&scene.read("variables.txt"), "OTHER=");
}

fn a_batch_file_is_not_started_in_the_wrong_folder(mut scene: Scene) {
    install_npx(&mut scene, "exit 1");
    let entry = json!({"command": "npx", "cwd": on_a_share(&scene.path(""))});
    list(&scene, OWN, json!({"s": entry}));
    has(
        &report(&scene, &[]),
        "cmd can't work in a folder on a network drive",
    );
}
