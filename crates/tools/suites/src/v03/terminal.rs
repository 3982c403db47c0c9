use testkit::{Scene, say};

tests![resume_completes_and_delete_asks];

fn resume_completes_and_delete_asks(scene: Scene) {
    scene
        .script([say("Pears.")])
        .run(&["Which fruit?"])
        .exits(0);
    let id = super::session_ids(&scene).remove(0);
    let terminal = scene.terminal(&[]);
    terminal
        .wait_for_prompt(">")
        .send("/resume \t")
        .wait_for_prompt(&id)
        .send("\r");
    terminal.wait_for("> Which fruit?\n  Pears.");
    terminal
        .enter(&format!("/delete {id}"))
        .answer("[n]o:", "n oops")
        .wait_for("Nothing was deleted.");
    terminal.enter("/exit").wait_for(&format!("--resume {id}"));
}
