use super::streams::{content, delta, stalled};
use serde_json::json;
use testkit::{Scene, say};

tests![text_shows_before_the_reply_ends_and_ctrl_c_drops_it];

fn text_shows_before_the_reply_ends_and_ctrl_c_drops_it(scene: Scene) {
    let events = delta(json!({"reasoning": "Pondering"})) + &content("A **bold** sta");
    let terminal = scene.script([stalled(events), say("Again.")]).terminal(&[]);
    terminal.enter("go").wait_for("Pondering\nA bold sta");
    terminal.look(|screen| {
        let (row, _) = screen.cursor_position();
        assert!(screen.cell(row - 1, 0).unwrap().dim() && screen.cell(row, 2).unwrap().bold());
    });
    terminal.send("\x03").enter("next").wait_for("Again.");
    assert!(scene.provider.last().texts("assistant").is_empty());
}
