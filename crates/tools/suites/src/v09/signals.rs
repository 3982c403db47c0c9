//! A command that never ends is the one that you most want to take back.

use super::{UNCONFINED, run};
use std::time::Duration;
use testkit::{Scene, wait_until};

tests![
    an_interrupted_command_is_undone,
    after_a_kill_only_what_came_before_it_is_undone
];

fn interrupt(scene: &Scene, signal: &str) {
    scene.write("a", "old").write("b", "old").write("c", "old");
    scene.script([run(
        "rm a; echo new | tee b c; echo $$ > ../pid; exec sleep 600",
    )]);
    let agent = scene.spawn(&[&UNCONFINED[..], &["go"]].concat(), "");
    wait_until(
        || "the command".into(),
        || scene.exists("../pid") && !scene.read("../pid").is_empty(),
    );
    scene.run(&["/undo"]).exits(2); // it is still at work
    // A change counts as the agent's if the agent is known to have lived after it.
    let changed = scene.path("../pid").metadata().unwrap().modified().unwrap();
    let is_later = |file: std::fs::DirEntry| {
        let touched = file.metadata().and_then(|it| it.modified());
        file.path().extension().is_some_and(|it| it == "running")
            && touched.is_ok_and(|it| it > changed + Duration::from_millis(20))
    };
    wait_until(
        || "a beat".into(),
        || {
            scene
                .path("../home/undo")
                .read_dir()
                .unwrap()
                .flatten()
                .any(is_later)
        },
    );
    agent.signal(signal);
    agent.finish();
    let state = "ps -o stat= -p $(cat ../pid) | grep -v Z; true";
    wait_until(|| "the command's end".into(), || scene.sh(state).is_empty());
}

fn an_interrupted_command_is_undone(scene: Scene) {
    interrupt(&scene, "INT");
    scene.run(&["/undo"]).exits(0);
    assert_eq!(["a", "b", "c"].map(|path| scene.read(path)), ["old"; 3]);
}

fn after_a_kill_only_what_came_before_it_is_undone(scene: Scene) {
    interrupt(&scene, "KILL");
    std::thread::sleep(Duration::from_millis(50)); // a tick of the disk's clock
    scene
        .write("c", "user's")
        .write("d", "user's")
        .run(&["/undo"])
        .exits(0)
        .says("was cut off");
    assert_eq!(
        ["a", "b", "c", "d"].map(|path| scene.read(path)),
        ["old", "old", "user's", "user's"]
    );
}
