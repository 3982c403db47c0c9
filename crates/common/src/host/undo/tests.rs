//! What needs small limits, or many odd trees. The suite has the rest.

use super::{Fate, Journal, Limits, Scope};
use crate::host::Workspace;
use std::fs;
use tempfile::TempDir;

struct Bench {
    scratch: TempDir,
    journal: Journal,
}

impl Bench {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let mut journal = Journal::new(&scratch.path().join("home"));
        journal.limits = Limits {
            entries: 20,
            workspace_bytes: 300_000,
            turns: 3,
            stored_bytes: 600_000,
            ..journal.limits
        };
        Self { scratch, journal }
    }

    fn workspace(&self, name: &str) -> Workspace {
        fs::create_dir_all(self.scratch.path().join(name)).unwrap();
        Workspace::open(&self.scratch.path().join(name)).unwrap()
    }

    async fn turn(&mut self, workspace: &Workspace, work: impl FnOnce()) {
        self.journal.start_turn("session", "title");
        let recording = self.journal.begin(workspace, Scope::Workspace).await.unwrap();
        work();
        recording.end().await.unwrap();
    }

    async fn undo(&self, workspace: &Workspace) -> Option<Vec<(String, Fate)>> {
        let checkpoint = self.journal.latest(workspace, "session").await.unwrap()?;
        Some(self.journal.undo(&checkpoint).await.unwrap())
    }
}

#[tokio::test]
async fn only_the_last_turns_are_kept() {
    let mut bench = Bench::new();
    let workspace = bench.workspace("a");
    let file = workspace.root().join("a");
    for number in 1..=6 {
        bench.turn(&workspace, || fs::write(&file, number.to_string()).unwrap()).await;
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
            .turn(&workspace, || fs::write(workspace.root().join("a"), [number; 100_000]).unwrap())
            .await;
    }
    let stored = bench.journal.folder.join("agent.db").metadata().unwrap().len();
    assert!(stored < 750_000, "{stored}"); // the limit, and one turn
    assert!(bench.undo(&bench.workspace("0")).await.is_none());
    assert_eq!(bench.undo(&bench.workspace("29")).await.unwrap(), [("a".into(), Fate::Deleted)]);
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
    let checkpoint = bench.journal.latest(&workspace, "").await.unwrap().unwrap();
    assert!(checkpoint.gap.contains("too many files"));
    bench.undo(&workspace).await;
    assert_eq!(fs::read(workspace.root().join("z")).unwrap(), b"old");

    bench.journal.start_turn("session", "title");
    let refusal = bench.journal.begin(&workspace, Scope::Workspace).await.err().unwrap();
    assert!(refusal.to_string().contains("over 20 files"), "{refusal}");
    let recording = bench.journal.begin(&workspace, Scope::File("z".into())).await.unwrap();
    write("z", b"by a tool");
    recording.end().await.unwrap();
    let checkpoint = bench.journal.latest(&workspace, "").await.unwrap().unwrap();
    assert!(checkpoint.gap.contains("not recorded"));
    assert_eq!(checkpoint.files, [("z".into(), Fate::Restored)]);
}

#[tokio::test]
async fn another_conversations_tidying_takes_no_copy_that_is_needed() {
    let mut bench = Bench::new();
    let (workspace, slow) = (bench.workspace("a"), bench.journal.clone());
    let file = workspace.root().join("a");
    fs::write(&file, "old").unwrap();
    let recording = slow.begin(&workspace, Scope::Workspace).await.unwrap();
    fs::write(&file, "new").unwrap();
    bench.turn(&workspace, || {}).await;
    bench.turn(&workspace, || {}).await;
    recording.end().await.unwrap();
    bench.undo(&workspace).await;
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
                parts.iter().map(|at| std::ffi::OsStr::from_bytes(names[*at])),
            ))
        };
        for (number, (what, one, other)) in moves.iter().enumerate() {
            let (one, other) = (path(one), path(other));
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
        let entries =
            walkdir::WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter().flatten();
        let describe = |it: walkdir::DirEntry| {
            let content = it.file_type().is_file().then(|| fs::read(it.path()).unwrap());
            let mode = it.metadata().unwrap().permissions().mode();
            format!("{:?} {mode:o} {content:?} {:?}", it.path(), it.path().read_link().ok())
        };
        entries.map(describe).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, ..crate::testing::seeded() })]

        #[test]
        fn undoing_each_turn_gives_the_tree_before_it(start in moves(), first in moves(), second in moves()) {
            let mut bench = Bench::new();
            let workspace = bench.workspace("a");
            bench.journal.limits = super::super::LIMITS;
            play(workspace.root(), &start);
            futures_executor::block_on(async {
                let mut pictures = Vec::new();
                for moves in [&first, &second] {
                    pictures.push(picture(workspace.root()));
                    bench.turn(&workspace, || play(workspace.root(), moves)).await;
                }
                for earlier in pictures.iter().rev() {
                    if picture(workspace.root()) != *earlier {
                        bench.undo(&workspace).await;
                    }
                    assert_eq!(picture(workspace.root()), *earlier);
                }
            });
        }
    }
}
