//! Output that a person can read.

use serde_json::json;
use testkit::{Scene, Terminal, call, has, lacks, say};

tests![
    a_command_shows_its_output_as_it_comes,
    a_table_lines_up_in_chinese_too,
    no_line_overflows_a_narrow_terminal,
    a_long_diff_leaves_its_warning_in_sight,
];

/// What follows the first line that the user typed.
fn after_the_prompt(scene: &Scene, terminal: &Terminal) -> String {
    let screen = scene.steady(&terminal.screen());
    screen[screen.find("> go").unwrap()..].to_owned()
}

fn a_command_shows_its_output_as_it_comes(scene: Scene) {
    let script =
        "seq -f 'test %g ok' 30; while [ ! -e go ]; do sleep 0.02; done; echo 1 failed; exit 4";
    scene.write("test.sh", script);
    let run = |command| call("run_command", json!({"command": command}));
    scene.script([
        run("sh test.sh"),
        run(r"printf '10%%\r100%%\n'"),
        say("One fails."),
    ]);
    let terminal = scene.terminal(&["-y", "--allow", "run_command"]);
    terminal
        .enter("go")
        .wait_for("test 26 ok")
        .wait_for("test 30 ok");
    lacks(&terminal.screen(), "test 25 ok");
    scene.write("go", "");
    terminal.wait_for("3 steps").wait_for_prompt(">");
    insta::assert_snapshot!("commands", after_the_prompt(&scene, &terminal));
}

fn a_table_lines_up_in_chinese_too(scene: Scene) {
    let table = "Prices:\n|名称|Price|Note|\n|---|--:|---|\n|**茶壶**|37|`a|b`|\n|cup|5|红色的杯子|\nThat is all.";
    let terminal = scene.script([say(table), say(table)]).terminal(&[]);
    terminal.enter("go").wait_for("1 step").wait_for_prompt(">");
    insta::assert_snapshot!("table", after_the_prompt(&scene, &terminal));
    scene.run(&["go"]).answers(table); // a script gets what the model wrote
}

fn no_line_overflows_a_narrow_terminal(scene: Scene) {
    let words = "several plain words ".repeat(8);
    let chinese = "这是一句很长的中文。".repeat(6);
    let text = format!("{words}\n{chinese}");
    let answer = format!("{text}\n\n|a|b|\n|-|-|\n|{words}|{chinese}|");
    let terminal = scene
        .script([
            call("write_file", json!({"path": "a", "content": text})),
            call("run_command", json!({"command": "cat a"})),
            say(&answer),
        ])
        .terminal(&["-y", "--allow", "run_command"]);
    terminal.wait_for_prompt(">").resize(40);
    terminal
        .enter("go")
        .wait_for("3 steps")
        .enter("/status")
        .wait_for("messages");
    terminal.wait_for_prompt(">").look(|screen| {
        let wrapped: Vec<u16> = (4..100).filter(|row| screen.row_wrapped(*row)).collect();
        assert!(
            wrapped.is_empty(),
            "rows {wrapped:?} of:\n{}",
            screen.contents()
        );
    });
    let screen = terminal.screen();
    lacks(&screen, "\n。");
    assert!(
        screen.matches("several").count() >= 3 * 8,
        "a word was split or lost:\n{screen}"
    );
}

fn a_long_diff_leaves_its_warning_in_sight(scene: Scene) {
    scene.write(
        "a.txt",
        encoding_rs::GBK.encode(&"旧的一行文字\n".repeat(150)).0,
    );
    let write = call(
        "write_file",
        json!({"path": "a.txt", "content": "new\n".repeat(150)}),
    );
    let terminal = scene.script([write]).terminal(&["go"]);
    let screen = terminal.wait_for_prompt("[n]o:").screen();
    has(screen.lines().nth_back(1).unwrap(), "a.txt (no longer GBK)");
}
