//! What each phase of a plan lets a call do.

use crate::grants::{Grants, Phase};
use crate::permissions::Decision::{AskAPerson, Run};
use crate::permissions::decide;
use crate::permissions::tests::{ASK, ASK_EACH_TIME, action, off, tool};
use crate::tool::{Action, Risk};
use anyhow::Result;
use common::Kind;
use testkit::{Scene, Stage};
use workspace_files::Workspace;

#[tokio::test]
async fn a_plan_approves_changes_to_files_and_nothing_else() -> Result<()> {
    let scene = Scene::new(&Stage {
        binary: "unused".into(),
        level: 0,
    });
    let change = Workspace::open(&scene.path(""))?
        .prepare_write("a.txt", "a", false)
        .await?;
    let write = || Action::for_change(change.clone(), Kind::Plain);
    let secret = Action {
        needs_a_person: true,
        ..write()
    };
    let read_only = || off("plan mode is read-only");

    let table = [
        (Phase::Chat, Risk::Write, write(), ASK),
        (Phase::Planning, Risk::Read, action(), Run),
        (Phase::Planning, Risk::Write, write(), read_only()),
        (Phase::Planning, Risk::External, action(), read_only()),
        (Phase::Step, Risk::Write, write(), Run),
        (Phase::Step, Risk::Write, secret, AskAPerson),
        (Phase::Step, Risk::Write, action(), ASK),
        (Phase::Step, Risk::External, action(), ASK_EACH_TIME),
        (Phase::Check, Risk::External, action(), ASK_EACH_TIME),
        (Phase::Accepted, Risk::Write, write(), Run),
    ];
    for (row, (phase, risk, action, expected)) in table.into_iter().enumerate() {
        let grants = Grants {
            phase,
            allowed: vec!["it".into()],
            ..Grants::of_owner()
        };
        assert_eq!(decide(&tool(risk), &action, &grants), expected, "row {row}");
    }
    Ok(())
}
