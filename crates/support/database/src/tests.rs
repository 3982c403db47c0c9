use crate::{Db, search};
use proptest::prelude::*;

const TEXTS: [&str; 8] = [
    "The deployment runs on Fridays with PostgreSQL 16.",
    "The parser is in C++, not in C#.",
    "Plain C is used for the driver.",
    "用户喜欢喝乌龙茶，不喝咖啡",
    "我养了一只猫",
    "项目使用Rust和tokio开发",
    "Meet at the café; see std::fs and max_steps",
    "Mail ana@example.com about \"NOT this\" 🎉",
];

fn index() -> (Db, tempfile::TempDir) {
    let home = tempfile::tempdir().unwrap();
    let db = Db::open(home.path()).unwrap();
    let table = r#"CREATE VIRTUAL TABLE t USING fts5(text,
        tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* P* S*'")"#;
    db.migrate("t", &[table]).unwrap();
    for text in TEXTS {
        db.execute("INSERT INTO t VALUES (?)", [search::indexed(text)])
            .unwrap();
    }
    (db, home)
}

fn find(db: &Db, words: &str) -> Vec<String> {
    let sql = "SELECT rowid, text FROM t WHERE t MATCH ? ORDER BY rank";
    let found: Vec<String> = search::find(words, 5, |query| db.rows(sql, [query])).unwrap();
    found.iter().map(|text| search::readable(text)).collect()
}

#[test]
fn the_first_hit_is_the_one_that_a_person_expects() {
    let (db, _home) = index();
    let queries = [
        &[
            "deploying",
            "deploy",
            "running",
            "postgres",
            "friday?",
            "when do we deploy",
            "１６",
        ][..],
        &["C++", "c#"],
        &["driver)"],
        &["茶", "乌龙", "我喜欢喝什么茶？", "咖啡 乌龙茶"],
        &["猫", "猫咪", "我的猫叫什么"],
        &["rust", "ＴＯＫＩＯ", "用Rust"],
        &["cafe", "::", "std::fs", "max_steps", "max steps"],
        &["ana@example.com", "\"NOT", "NOT this", "🎉"],
    ];
    for (queries, text) in queries.iter().zip(TEXTS) {
        for query in *queries {
            assert_eq!(
                find(&db, query).first().map(String::as_str),
                Some(text),
                "{query}"
            );
        }
    }
    for query in ["", " ", "giraffe", "the giraffe", "我的长颈鹿"] {
        assert_eq!(find(&db, query), [""; 0], "{query}");
    }
}

#[test]
fn no_query_is_a_syntax_error() {
    let (db, _home) = index();
    proptest!(testkit::seeded(), |(words in r#"([\x00-\x7f]|AND|OR|NEAR\(|茶|\PC){0,12}"#)| {
        prop_assert!(find(&db, &words).iter().all(|text| TEXTS.contains(&text.as_str())));
    });
}

#[test]
fn a_migration_runs_once_and_whole_or_not_at_all() {
    let (db, _home) = index();
    let [first, second] = [
        "CREATE TABLE a (x); INSERT INTO a VALUES (1)",
        "UPDATE a SET x = x + 1",
    ];
    db.migrate("a", &[first]).unwrap();
    assert!(db.migrate("a", &[first, second, "not SQL"]).is_err());
    db.migrate("a", &[first, second]).unwrap();
    db.migrate("a", &[first, second]).unwrap();
    assert_eq!(db.rows::<(i64,)>("SELECT x FROM a", ()).unwrap(), [(2,)]);
    testkit::has(
        &db.migrate("a", &[first]).unwrap_err().to_string(),
        "newer release",
    );
}

#[test]
fn a_full_disk_is_named_and_stores_nothing() {
    let (db, _home) = index();
    db.batch("PRAGMA max_page_count = 1").unwrap();
    let stored =
        db.transaction(|| db.execute("INSERT INTO t VALUES (?)", ["zebra ".repeat(99_999)]));
    testkit::has(&stored.unwrap_err().to_string(), "free some space");
    assert_eq!((find(&db, "zebra").len(), find(&db, "茶").len()), (0, 1));
}

#[tokio::test]
async fn scrubbing_a_large_index_lets_other_work_run_and_leaves_no_deleted_word() {
    let (db, home) = index();
    db.execute("INSERT INTO t VALUES ('zebrafish')", ())
        .unwrap();
    for row in 0..200 {
        let words: String = (0..500).map(|word| format!("w{row}x{word} ")).collect();
        db.execute("INSERT INTO t VALUES (?)", [words]).unwrap();
    }
    db.execute("DELETE FROM t WHERE text = 'zebrafish'", ())
        .unwrap();
    let mut writes = 0;
    let another_chat = async {
        loop {
            db.execute("INSERT INTO t VALUES ('meanwhile')", ())
                .unwrap();
            writes += 1;
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
    };
    tokio::select! {
        is_gone = db.scrub("t") => assert!(is_gone.unwrap()),
        () = another_chat => {}
    }
    assert!(writes > 1);
    for file in home.path().read_dir().unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("ebrafish"));
    }
}

#[tokio::test(start_paused = true)]
async fn scrubbing_gives_up_the_thread_while_another_program_reads() {
    let (db, home) = index();
    let backup = Db::connect(home.path().join(crate::STORE)).unwrap();
    backup.batch("BEGIN; SELECT count(*) FROM t").unwrap();
    db.execute("DELETE FROM t WHERE rowid = 1", ()).unwrap();
    assert!(!db.empty_log().await.unwrap());
    // This reader can end only if the wait for it leaves the thread free.
    let end_backup = async {
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        backup.batch("COMMIT").unwrap();
    };
    let (is_gone, ()) = tokio::join!(db.empty_log(), end_backup);
    assert!(is_gone.unwrap());
}

#[tokio::test]
async fn a_panic_on_the_databases_thread_ends_only_that_work() {
    let home = tempfile::tempdir().unwrap();
    let db = crate::Db::open(home.path()).unwrap();
    let insert = |db: &crate::Db| db.execute("INSERT INTO parts VALUES ('a', 1)", ());
    let crashing = db.clone();
    let crash = move || crashing.transaction(|| insert(&crashing).map(|_| panic!("on purpose")));
    assert!(db.run::<()>(crash).await.is_err());
    let again = db.clone();
    let rows = db.run(move || again.transaction(|| insert(&again))).await;
    assert_eq!(rows.unwrap(), 1);
}
