//! What needs small limits, or many odd trees. The suite has the rest.

#[cfg(unix)]
mod no_loss;

use crate::limits::Limits;
use crate::{Direction, Fate, Journal, Scope};
use std::fs;
use tempfile::TempDir;
use workspace_files::Workspace;

struct Bench {
    scratch: TempDir,
    journal: Journal,
}

impl Bench {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let mut journal = Journal::new(&scratch.path().join("home"));
        journal.turn.limits = Limits {
            entries: 20,
            workspace_bytes: 300_000,
            turns: 3,
            ignored_entries: 10,
            history_bytes: 400_000,
            guest_bytes: 250_000,
            account_bytes: 600_000,
            ..journal.turn.limits
        };
        Self { scratch, journal }
    }

    fn workspace(&self, name: &str) -> Workspace {
        fs::create_dir_all(self.scratch.path().join(name)).unwrap();
        Workspace::open(&self.scratch.path().join(name)).unwrap()
    }

    async fn turn(&mut self, workspace: &Workspace, work: impl FnOnce()) {
        let _turn = self.journal.start_turn("session", "title");
        let recording = self
            .journal
            .begin(workspace, Scope::Workspace)
            .await
            .unwrap();
        work();
        recording.end().await.unwrap();
    }

    async fn undo(&self, workspace: &Workspace) -> Option<Vec<(String, Fate)>> {
        self.step(workspace, Direction::Undo).await
    }

    async fn step(
        &self,
        workspace: &Workspace,
        direction: Direction,
    ) -> Option<Vec<(String, Fate)>> {
        let checkpoint = self
            .journal
            .next(workspace, "session", direction)
            .await
            .unwrap()?;
        Some(self.journal.restore(&checkpoint, "session").await.unwrap())
    }

    /// Each turn gives the file `a` 100 KB that no other turn has.
    async fn churn(&mut self, workspace: &Workspace, turns: usize) {
        for _ in 0..turns {
            let content = format!("{:020}", fastrand::u64(..)).repeat(5000);
            self.turn(workspace, || {
                fs::write(workspace.root().join("a"), content).unwrap()
            })
            .await;
        }
    }

    async fn count_undos(&self, workspace: &Workspace) -> usize {
        let mut count = 0;
        while self.undo(workspace).await.is_some() {
            count += 1;
        }
        count
    }
}

fn one_file(path: &str) -> Scope {
    Scope::File {
        path: path.into(),
        hash: None,
    }
}

#[tokio::test]
async fn only_the_last_turns_are_kept() {
    let mut bench = Bench::new();
    let workspace = bench.workspace("a");
    let file = workspace.root().join("a");
    for number in 1..=6 {
        bench
            .turn(&workspace, || fs::write(&file, number.to_string()).unwrap())
            .await;
    }
    while bench.undo(&workspace).await.is_some() {}
    assert_eq!(fs::read_to_string(file).unwrap(), "3");
}

#[tokio::test]
async fn the_store_stays_within_its_limit_over_many_workspaces() {
    let mut bench = Bench::new();
    for number in 0..30 {
        let workspace = bench.workspace(&number.to_string());
        bench
            .turn(&workspace, || {
                fs::write(workspace.root().join("a"), [number; 100_000]).unwrap()
            })
            .await;
    }
    let stored = bench
        .journal
        .turn
        .folder
        .join("agent.db")
        .metadata()
        .unwrap()
        .len();
    assert!(stored < 780_000, "{stored}"); // the limit, and one turn
    assert!(bench.undo(&bench.workspace("0")).await.is_none());
    assert_eq!(
        bench.undo(&bench.workspace("29")).await.unwrap(),
        [("a".into(), Fate::Deleted)]
    );
}

#[tokio::test]
async fn a_workspace_that_takes_too_much_loses_only_its_own_turns() {
    let mut bench = Bench::new();
    bench.journal.turn.limits.turns = 100;
    bench.journal.turn.limits.account_bytes = 800_000;
    let quiet = bench.workspace("quiet");
    let busy = bench.workspace("busy");
    bench.churn(&quiet, 1).await;
    bench.churn(&busy, 20).await;
    assert_eq!(bench.count_undos(&quiet).await, 1);
    assert_eq!(bench.count_undos(&busy).await, 3);
}

#[tokio::test]
async fn no_number_of_guests_takes_the_owners_room() {
    let mut bench = Bench::new();
    let owners = bench.workspace("owner");
    bench.churn(&owners, 3).await;
    bench.journal = bench.journal.for_a_guest();
    for number in 0..10 {
        bench.churn(&bench.workspace(&number.to_string()), 4).await;
    }
    let stored = bench
        .journal
        .turn
        .folder
        .join("agent.db")
        .metadata()
        .unwrap()
        .len();
    assert!(stored < 1_300_000, "{stored}");
    assert_eq!(bench.count_undos(&owners).await, 3);
    assert_eq!(bench.count_undos(&bench.workspace("9")).await, 2);
}

#[tokio::test]
async fn what_the_last_undo_took_outlasts_any_number_of_turns() {
    let mut bench = Bench::new();
    let workspace = bench.workspace("a");
    let essay = workspace.root().join("essay");
    bench
        .turn(&workspace, || fs::write(&essay, "mine").unwrap())
        .await;
    bench.undo(&workspace).await;
    bench.churn(&workspace, 10).await;
    bench.step(&workspace, Direction::Redo).await;
    assert_eq!(fs::read_to_string(essay).unwrap(), "mine");
}

#[tokio::test]
async fn ignored_files_get_the_room_that_is_left_and_the_rest_are_named() {
    let mut bench = Bench::new();
    let workspace = bench.workspace("a");
    let root = workspace.root();
    fs::create_dir_all(root.join("data/images")).unwrap();
    fs::write(root.join(".gitignore"), "data/").unwrap();
    fs::write(root.join("source"), [1; 200_000]).unwrap();
    fs::write(root.join("data/dump"), [2; 150_000]).unwrap();
    fs::write(root.join("data/dev.db"), "rows").unwrap();
    for number in 0..30 {
        fs::write(root.join(format!("data/images/{number}")), "").unwrap();
    }
    let left_out = bench
        .journal
        .left_out(&workspace, Scope::Workspace, false)
        .await
        .unwrap();
    assert_eq!(left_out, ["data/dump", "data/images/"]);

    std::thread::sleep(std::time::Duration::from_millis(50)); // a tick of the disk's clock
    let doomed = ["data/dev.db", "data/dump", "data/images/7", "source"];
    let remove = || {
        doomed
            .iter()
            .for_each(|it| fs::remove_file(root.join(it)).unwrap())
    };
    bench.turn(&workspace, remove).await;
    let fates = bench.undo(&workspace).await.unwrap();
    let no_room = Fate::LeftOut("there was no room for a copy");
    let fates = Vec::from_iter(fates.into_iter().map(|(_, fate)| fate));
    assert_eq!(
        fates,
        [Fate::Restored, no_room.clone(), no_room, Fate::Restored]
    );
}

#[tokio::test]
async fn a_file_tools_write_is_known_however_late_it_seems() {
    for (found, fate) in [
        ("the tool's", Fate::Restored),
        ("the user's", Fate::ChangedSince),
    ] {
        let bench = Bench::new();
        let workspace = bench.workspace("a");
        fs::write(workspace.root().join("a"), "old").unwrap();
        let scope = Scope::of(
            &workspace
                .prepare_write("a", "the tool's", false)
                .await
                .unwrap(),
        );
        drop(bench.journal.begin(&workspace, scope).await.unwrap());
        std::thread::sleep(std::time::Duration::from_millis(100)); // long after the last beat
        fs::write(workspace.root().join("a"), found).unwrap();
        assert_eq!(bench.undo(&workspace).await.unwrap(), [("a".into(), fate)]);
    }
}

#[tokio::test]
async fn a_file_tool_that_was_cut_off_under_the_first_schema_is_finished() {
    let bench = Bench::new();
    let workspace = bench.workspace("a");
    let db = database::Db::open(&bench.journal.turn.folder).unwrap();
    db.migrate("checkpoints", &crate::tables::SCHEMA[..1])
        .unwrap();
    let running = r#"[{"File":"a"},{"secs_since_epoch":1,"nanos_since_epoch":0}]"#;
    let sql =
        "INSERT INTO turns (id, workspace, session, title, running) VALUES ('t', ?, '', '', ?)";
    db.execute(sql, (workspace.root().to_str(), running))
        .unwrap();
    let checkpoint = bench
        .journal
        .next(&workspace, "", Direction::Undo)
        .await
        .unwrap();
    assert!(checkpoint.unwrap().missing_note.contains("cut off"));
}

#[tokio::test]
async fn a_flood_of_files_costs_none_that_were_there() {
    let mut bench = Bench::new();
    let workspace = bench.workspace("a");
    let write = |name: &str, bytes: &[u8]| fs::write(workspace.root().join(name), bytes).unwrap();
    write("z", b"old");
    let flood = || {
        (0..50).for_each(|number| write(&number.to_string(), &[number; 50_000]));
        write("z", b"new");
    };
    bench.turn(&workspace, flood).await;
    let checkpoint = bench
        .journal
        .next(&workspace, "", Direction::Undo)
        .await
        .unwrap()
        .unwrap();
    assert!(checkpoint.missing_note.contains("too many files"));
    bench.undo(&workspace).await;
    assert_eq!(fs::read(workspace.root().join("z")).unwrap(), b"old");

    _ = bench.journal.start_turn("session", "title");
    let refusal = bench
        .journal
        .begin(&workspace, Scope::Workspace)
        .await
        .err()
        .unwrap();
    assert!(refusal.to_string().contains("over 20 files"), "{refusal}");
    let recording = bench
        .journal
        .begin(&workspace, one_file("z"))
        .await
        .unwrap();
    write("z", b"by a tool");
    recording.end().await.unwrap();
    let checkpoint = bench
        .journal
        .next(&workspace, "", Direction::Undo)
        .await
        .unwrap()
        .unwrap();
    assert!(checkpoint.missing_note.contains("not recorded"));
    assert_eq!(checkpoint.files, [("z".into(), Fate::Restored)]);
}

#[tokio::test]
async fn another_conversations_tidying_takes_no_copy_that_is_needed() {
    let mut bench = Bench::new();
    let workspace = bench.workspace("a");
    let slow = bench.journal.clone();
    let file = workspace.root().join("a");
    fs::write(&file, "old").unwrap();
    let recording = slow.begin(&workspace, Scope::Workspace).await.unwrap();
    fs::write(&file, "new").unwrap();
    bench.turn(&workspace, || {}).await;
    bench.turn(&workspace, || {}).await;
    recording.end().await.unwrap();
    bench.count_undos(&workspace).await;
    assert_eq!(fs::read_to_string(file).unwrap(), "old");
}

#[cfg(target_os = "linux")]
mod any_tree {
    use super::*;
    use proptest::prelude::*;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::path::{Path, PathBuf};

    /// What to do, and two paths. Few names, so that they collide; one is GBK.
    type Move = (u8, Vec<usize>, Vec<usize>);

    fn moves() -> impl Strategy<Value = Vec<Move>> {
        let path = || prop::collection::vec(0..3_usize, 1..3);
        prop::collection::vec((0..9_u8, path(), path()), 0..10)
    }

    fn play(root: &Path, moves: &[Move]) {
        let names: [&[u8]; 3] = [b"a", b"b", b"\xc4\xe3"];
        let path = |parts: &[usize]| {
            root.join(PathBuf::from_iter(
                parts
                    .iter()
                    .map(|at| std::ffi::OsStr::from_bytes(names[*at])),
            ))
        };
        for (number, (what, one, other)) in moves.iter().enumerate() {
            let one = path(one);
            let other = path(other);
            _ = match what {
                0..3 => fs::write(one, [b'0' + number as u8]),
                3 => fs::create_dir_all(one),
                4 => fs::remove_file(&one).or_else(|_| fs::remove_dir_all(one)),
                5 => fs::rename(one, other),
                6 => symlink(other, one),
                7 => fs::remove_file(&one).and_then(|()| fs::hard_link(other, one)),
                _ => fs::set_permissions(one, fs::Permissions::from_mode(0o700)),
            };
        }
    }

    fn picture(root: &Path) -> Vec<String> {
        let entries = walkdir::WalkDir::new(root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let describe = |it: walkdir::DirEntry| {
            let content = it
                .file_type()
                .is_file()
                .then(|| fs::read(it.path()).unwrap());
            let mode = it.metadata().unwrap().permissions().mode();
            format!(
                "{:?} {mode:o} {content:?} {:?}",
                it.path(),
                it.path().read_link().ok()
            )
        };
        entries.map(describe).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, ..testkit::seeded() })]

        #[test]
        fn undoing_each_turn_gives_the_tree_before_it_and_redoing_the_one_after(start in moves(), first in moves(), second in moves()) {
            let mut bench = Bench::new();
            let workspace = bench.workspace("a");
            bench.journal.turn.limits = crate::limits::LIMITS;
            play(workspace.root(), &start);
            futures_executor::block_on(async {
                let mut pictures = Vec::new();
                for moves in [&first, &second] {
                    pictures.push(picture(workspace.root()));
                    bench.turn(&workspace, || play(workspace.root(), moves)).await;
                }
                let mut undone = Vec::new();
                for earlier in pictures.iter().rev() {
                    if picture(workspace.root()) != *earlier {
                        undone.push(picture(workspace.root()));
                        bench.undo(&workspace).await;
                    }
                    assert_eq!(picture(workspace.root()), *earlier);
                }
                for later in undone.iter().rev() {
                    bench.step(&workspace, Direction::Redo).await;
                    assert_eq!(picture(workspace.root()), *later);
                }
            });
        }
    }
}
