//! Two agents and a user work on a few files in any order, with kills, undos and redos in between.
//! Each write has a text that no other has, so we can tell at any moment where each one is.

use crate::limits::LIMITS;
use crate::tables::Tables;
use crate::tests::{Bench, one_file};
use crate::turn::Turn;
use crate::{Direction, Journal, OpenTurn, Recording, Scope};
use futures_executor::block_on;
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;
use workspace_files::Workspace;

/// They are few, so that they collide. Git ignores the last.
const PATHS: [&str; 4] = ["a", "b", "notes/c", "data/d"];

#[derive(Clone, Debug)]
enum Edit {
    Write(usize),
    Delete(usize),
    Rename(usize, usize),
}

/// The first number is an agent's.
#[derive(Clone, Debug)]
enum Move {
    User(Edit),
    /// It starts a command, unless one is running, and the command makes the edit.
    Command(usize, Edit),
    WriteFile(usize, usize),
    EndCall(usize),
    EndTurn(usize),
    Kill(usize),
    Step(usize, Direction),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let agent = || 0..2_usize;
    let path = || 0..PATHS.len();
    let edit = || {
        prop_oneof![
            4 => path().prop_map(Edit::Write),
            1 => path().prop_map(Edit::Delete),
            1 => (path(), path()).prop_map(|(from, to)| Edit::Rename(from, to)),
        ]
    };
    let one = prop_oneof![
        6 => edit().prop_map(Move::User),
        5 => (agent(), edit()).prop_map(|(agent, edit)| Move::Command(agent, edit)),
        2 => (agent(), path()).prop_map(|(agent, path)| Move::WriteFile(agent, path)),
        3 => agent().prop_map(Move::EndCall),
        5 => agent().prop_map(Move::EndTurn),
        1 => agent().prop_map(Move::Kill),
        4 => agent().prop_map(|agent| Move::Step(agent, Direction::Undo)),
        2 => agent().prop_map(|agent| Move::Step(agent, Direction::Redo)),
    ];
    prop::collection::vec(one, 20..50)
}

struct Agent {
    journal: Journal,
    turn: Option<OpenTurn>,
    call: Option<Recording>,
}

struct World {
    workspace: Workspace,
    agents: [Agent; 2],
    tables: Tables,
    writes: usize,
    /// All that the user has written, and has not replaced or deleted themselves.
    owed: BTreeSet<String>,
    /// The paths that the user wrote while no command ran, and that no agent has touched since.
    users_own: BTreeMap<PathBuf, String>,
    /// What an undo has taken off the disk, and has not been seen there since.
    taken: BTreeSet<String>,
    /// What the user has written since a command last began. A command that is running can
    /// destroy that before any checkpoint could see it, and that is the one loss that we allow.
    unscanned: BTreeSet<String>,
}

impl World {
    fn new(bench: &Bench) -> Self {
        let workspace = bench.workspace("work");
        fs::write(workspace.root().join(".gitignore"), "data/").unwrap();
        let agent = || Agent {
            journal: Journal {
                turn: Turn {
                    limits: LIMITS,
                    ..bench.journal.turn.clone()
                },
            },
            turn: None,
            call: None,
        };
        Self {
            workspace,
            agents: [agent(), agent()],
            tables: Tables::open(&bench.journal.turn.folder).unwrap(),
            writes: 0,
            owed: BTreeSet::new(),
            users_own: BTreeMap::new(),
            taken: BTreeSet::new(),
            unscanned: BTreeSet::new(),
        }
    }

    fn play(&mut self, one: &Move) {
        match *one {
            Move::User(ref edit) => self.edit_as_the_user(edit),
            Move::Command(agent, ref edit) => {
                self.begin(agent, Scope::Workspace);
                for text in self.edit(edit).intersection(&self.unscanned) {
                    self.owed.remove(text);
                }
            }
            Move::WriteFile(agent, path) => {
                self.end_call(agent);
                self.begin(agent, one_file(PATHS[path]));
                self.edit(&Edit::Write(path));
                self.end_call(agent);
            }
            Move::EndCall(agent) => self.end_call(agent),
            Move::EndTurn(agent) => self.end_turn(agent),
            Move::Kill(agent) => {
                // The system releases a dead agent's locks, as dropping them does.
                self.agents[agent].call = None;
                self.end_turn(agent);
                std::thread::sleep(Duration::from_millis(70)); // until its last beat is long past
            }
            Move::Step(agent, direction) => {
                self.end_turn(agent);
                self.step(agent, direction);
            }
        }
    }

    fn begin(&mut self, number: usize, scope: Scope) {
        let agent = &mut self.agents[number];
        if agent.turn.is_none() {
            agent.turn = Some(agent.journal.start_turn(&number.to_string(), "title"));
        }
        if agent.call.is_none() {
            if scope == Scope::Workspace {
                self.unscanned.clear();
            }
            agent.call = Some(block_on(agent.journal.begin(&self.workspace, scope)).unwrap());
        }
    }

    fn end_call(&mut self, agent: usize) {
        if let Some(call) = self.agents[agent].call.take() {
            block_on(call.end()).unwrap();
        }
    }

    fn end_turn(&mut self, agent: usize) {
        self.end_call(agent);
        self.agents[agent].turn = None;
    }

    fn edit_as_the_user(&mut self, edit: &Edit) {
        let gone = self.edit(edit);
        self.owed.retain(|text| !gone.contains(text));
        let Edit::Write(path) = *edit else { return };
        let text = fs::read_to_string(self.path(path)).unwrap();
        self.owed.insert(text.clone());
        self.unscanned.insert(text.clone());
        if self.agents.iter().all(|agent| agent.call.is_none()) {
            self.users_own.insert(self.path(path), text);
        }
    }

    /// Returns the texts that it has destroyed.
    fn edit(&mut self, edit: &Edit) -> BTreeSet<String> {
        let (Edit::Write(target) | Edit::Delete(target) | Edit::Rename(_, target)) = *edit;
        let target = self.path(target);
        let old = fs::read_to_string(&target);
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        self.writes += 1;
        let done = match *edit {
            Edit::Write(_) => fs::write(&target, format!("text {}", self.writes)),
            Edit::Delete(_) => fs::remove_file(&target),
            Edit::Rename(from, _) => {
                self.users_own.remove(&self.path(from));
                fs::rename(self.path(from), &target)
            }
        };
        self.users_own.remove(&target);
        let is_gone =
            |old: &String| done.is_ok() && fs::read_to_string(&target).ok().as_ref() != Some(old);
        old.into_iter().filter(is_gone).collect()
    }

    /// False if there was no step to take.
    fn step(&mut self, agent: usize, direction: Direction) -> bool {
        let journal = &self.agents[agent].journal;
        let session = agent.to_string();
        let next = block_on(journal.next(&self.workspace, &session, direction)).unwrap();
        let Some(checkpoint) = next else { return false };
        let before = self.texts_on_disk();
        let outcome = block_on(journal.restore(&checkpoint, &session));
        let is_alone = self.agents.iter().all(|agent| agent.turn.is_none());
        assert_eq!(outcome.is_ok(), is_alone, "{outcome:?}");

        let after = self.texts_on_disk();
        if direction == Direction::Undo {
            self.taken.extend(before);
        }
        self.taken.retain(|text| !after.contains(text));
        true
    }

    fn check(&self) {
        for (path, text) in &self.users_own {
            let now = fs::read_to_string(path).ok();
            assert_eq!(
                now.as_ref(),
                Some(text),
                "{path:?} was no turn's, and has been changed"
            );
        }
        // A content that no turn names is of no use, and goes at the next tidying.
        let sql = "SELECT CAST(bytes AS TEXT) FROM contents WHERE hash IN (
                       SELECT before ->> '$.version.hash' FROM differences
                       UNION SELECT after ->> '$.version.hash' FROM differences
                       UNION SELECT entry ->> '$.version.hash' FROM overwritten
                       UNION SELECT entry ->> '$.version.hash' FROM files
                       WHERE EXISTS (SELECT 1 FROM turns WHERE running IS NOT NULL))";
        let mut kept = self.texts_on_disk();
        kept.extend(
            self.tables
                .db
                .rows(sql, ())
                .unwrap()
                .into_iter()
                .map(|(text,)| text),
        );
        let lost = Vec::from_iter(self.owed.difference(&kept));
        assert!(
            lost.is_empty(),
            "neither on the disk nor on record: {lost:?}"
        );
    }

    fn texts_on_disk(&self) -> BTreeSet<String> {
        let entries = walkdir::WalkDir::new(self.workspace.root())
            .into_iter()
            .flatten();
        entries
            .filter_map(|entry| fs::read_to_string(entry.path()).ok())
            .collect()
    }

    fn path(&self, number: usize) -> PathBuf {
        self.workspace.root().join(PATHS[number])
    }
}

fn play_and_check(moves: &[Move]) {
    let bench = Bench::new();
    let mut world = World::new(&bench);
    for one in moves {
        world.play(one);
        world.check();
    }
    // To be on record is not enough. The user must be able to get it back.
    world.end_turn(0);
    world.end_turn(1);
    while world.step(0, Direction::Redo) {
        world.check();
    }
    assert!(
        world.taken.is_empty(),
        "no redo has brought back {:?}",
        world.taken
    );
}

#[test]
fn a_command_and_a_file_tool_take_turns_at_one_file() {
    let round = [Move::Command(0, Edit::Write(0)), Move::WriteFile(1, 0)];
    play_and_check(&[round.clone(), round.clone(), round].concat());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..testkit::seeded() })]

    #[test]
    fn nothing_that_the_user_wrote_is_lost(moves in moves()) {
        play_and_check(&moves);
    }
}
