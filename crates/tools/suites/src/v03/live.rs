use crate::v01::live::ask;
use testkit::{Scene, has};

tests![recalls_a_fact_in_another_process];

fn recalls_a_fact_in_another_process(mut scene: Scene) {
    scene.write("notes.txt", "The launch code name is Bluebird.\n");
    ask(
        &mut scene,
        &["Read notes.txt and tell me the launch code name."],
    );
    std::fs::remove_file(scene.path("notes.txt")).unwrap();
    has(
        &ask(
            &mut scene,
            &["--continue", "Repeat the code name that you just told me."],
        ),
        "Bluebird",
    );
}
