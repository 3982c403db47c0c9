//! What the sandbox changes in `decide`.

use crate::grants::{Grants, Phase};
use crate::named_hosts::NamedHosts;
use crate::permissions::Decision::{AskAPerson, Refuse, Run};
use crate::permissions::tests::{ASK, action, tool};
use crate::permissions::{decide, may_follow};
use crate::tool::{Action, Risk};
use common::{Kind, Message};

#[test]
fn a_confined_command_asks_less_and_the_way_out_asks_more() {
    let mut command = tool(Risk::Write);
    command.is_confined = true;
    let allowed = Grants {
        allowed: vec!["it".into()],
        ..Grants::of_owner()
    };
    let in_phase = |phase| Grants {
        phase,
        ..allowed.clone()
    };
    let reader = Grants {
        is_a_reader: true,
        ..allowed.clone()
    };

    // The grants, the decision on a confined command, and whether one may ask to leave.
    let table = [
        (Grants::of_owner(), ASK, false),
        (allowed.clone(), ASK, true),
        (in_phase(Phase::Planning), Run, false),
        (in_phase(Phase::Step), ASK, true),
        (in_phase(Phase::Check), Run, true),
        (reader, Run, false),
    ];
    for (row, (grants, confined, may_ask)) in table.into_iter().enumerate() {
        assert_eq!(decide(&command, &action(), &grants), confined, "row {row}");
        let leaving = Action {
            is_unconfined: true,
            needs_a_person: true,
            ..action()
        };
        match decide(&command, &leaving, &grants) {
            AskAPerson => assert!(may_ask, "row {row}"),
            Refuse(_) => assert!(!may_ask, "row {row}"),
            other => panic!("row {row}: {other:?}"),
        }
    }
}

#[test]
fn only_a_host_that_the_user_has_typed_needs_no_question() {
    let named = NamedHosts::default();
    named.note(&Message::of_kind(Kind::Typed, "Read https://named.test/a"));
    named.note(&Message::of_kind(Kind::Job, "Read https://job.test/a"));
    let grants = Grants {
        named_hosts: Some(named),
        ..Grants::of_owner()
    };
    grants
        .addresses
        .note_text("https://named.test/a https://linked.test/a");

    let table = [
        ("https://named.test/b", Run),
        ("https://linked.test/a", AskAPerson),
        ("https://job.test/a", AskAPerson),
    ];
    for (address, expected) in table {
        let action = Action {
            address: Some(address.into()),
            ..action()
        };
        assert_eq!(
            decide(&tool(Risk::Read), &action, &grants),
            expected,
            "{address}"
        );
    }
    assert!(!may_follow(
        "https://named.test/a",
        "https://linked.test/a",
        &grants
    ));
}
