//! What a released binary stored must open whole. `fixtures/0ed3951` says what it holds.

use testkit::{Scene, say};

tests![unix_its_prompt_history_is_recalled];

fn unix_its_prompt_history_is_recalled(scene: Scene) {
    let stored = include_str!("../../fixtures/0ed3951/prompt-history");
    scene.provider.then_always(say("Noted."));
    for (line, presses) in [("one\ntwo", 1), ("泡一壶 \"乌龙\" 茶", 2)] {
        scene.write("../home/prompt-history", stored);
        scene
            .terminal(&[])
            .enter(&"\x1b[A".repeat(presses))
            .wait_for("Noted.");
        assert_eq!(scene.provider.last().last(), line);
        assert!(scene.read("../home/prompt-history").starts_with(stored));
    }
}
