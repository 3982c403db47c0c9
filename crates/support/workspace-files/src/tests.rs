use crate::{edit, preview};
use encoding_rs::{BIG5, GBK, SHIFT_JIS, WINDOWS_1252};
use proptest::prelude::*;
use shell_runner::output::Output;
use testkit::seeded;
use text::{clip, decode};

#[test]
fn legacy_encodings_are_recognised() {
    let cases = [
        (GBK, "你好"),
        (GBK, "name=张三\n"),
        (
            BIG5,
            "這是一份使用繁體中文寫成的會議記錄，請大家在週五之前閱讀。",
        ),
        (SHIFT_JIS, "これは日本語で書かれたファイルです。"),
        (WINDOWS_1252, "Preis: 5 €, Größe"),
        (WINDOWS_1252, "The café serves crème brûlée."),
    ];
    for (encoding, text) in cases {
        assert_eq!(decode(&encoding.encode(text).0), text);
    }
}

#[test]
fn a_character_that_the_encoding_lacks_is_refused() {
    let error = edit::replace(&GBK.encode("红色的茶壶").0, "茶壶", "🫖", false).unwrap_err();
    assert!(error.to_string().contains("GBK"));
}

#[tokio::test]
async fn a_file_edited_during_the_question_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = crate::Workspace::open(folder.path()).unwrap();
    let change = workspace.prepare_write("a", "ours", false).await.unwrap();
    std::fs::write(folder.path().join("a"), "theirs").unwrap();
    assert!(change.apply().await.is_err());
    assert_eq!(std::fs::read(folder.path().join("a")).unwrap(), b"theirs");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_file_that_is_sent_back_as_it_was_shown_keeps_every_byte(
        text in "(我们的|text|\r\n|\n| ){0,16}", form in 0..4,
    ) {
        let text = format!("这是一个文件 {text}");
        let bytes: Vec<u8> = match form {
            0 => text.into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            2 => GBK.encode(&text).0.into(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        };
        prop_assert_eq!(crate::form::keep(&bytes, &decode(&bytes)).unwrap(), bytes);
    }

    #[test]
    fn an_edit_keeps_every_other_byte(
        before in "(我们的|text|\r\n|\n| ){0,12}", after in "(中文的|more|\r\n|\n| ){0,12}", form in 0..3,
    ) {
        let encode = |middle: &str| {
            let text = format!("这是一个文件 {before}{middle}{after}");
            match form {
                0 => text.into_bytes(),
                1 => GBK.encode(&text).0.into(),
                _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            }
        };
        let old = format!("{before}旧OLD{after}").replace("\r\n", "\n");
        let edited = edit::replace(&encode("旧OLD"), &old, &old.replace("旧OLD", "新NEW"), false);
        prop_assert_eq!(edited.unwrap(), encode("新NEW"));
    }

    #[test]
    fn an_edit_of_any_bytes_is_exact_or_refused(before: Vec<u8>, after: Vec<u8>) {
        if let Ok(edited) = edit::replace(&[&before, &b" old "[..], &after].concat(), "old", "newer", false) {
            prop_assert_eq!(edited, [&before, &b" newer "[..], &after].concat());
        }
    }

    #[test]
    fn an_edit_of_all_is_a_plain_replacement(
        text in "(ab|a|b|茶|\r\n){0,20}", old in "(a|b|茶|\n){1,3}", new in "(a|c|壶|\n){0,3}",
    ) {
        let shown = format!("{text}\n").replace("\r\n", "\n");
        let text = format!("{text}\r\n");
        prop_assume!(old != new);
        let edited = edit::replace(text.as_bytes(), &old, &new, true).ok();
        let expected = shown.contains(&old).then(|| shown.replace(&old, &new).replace('\n', "\r\n"));
        prop_assert_eq!(edited, expected.map(String::into_bytes));
    }

    #[test]
    fn a_preview_numbers_its_lines_as_a_whole_diff_would(
        lines in 1..400usize, at: prop::sample::Index, new in "(新\n|x){0,3}",
    ) {
        let mut text: Vec<String> = (0..lines).map(|n| format!("第 {n} 行\n")).collect();
        let old = text.concat();
        *at.get_mut(&mut text) = new;
        let new = text.concat();
        let whole = similar::TextDiff::from_lines(&old, &new);
        let whole = whole.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
        let shown = preview::diff("a", Some(old.as_bytes()), new.as_bytes());
        prop_assert_eq!(shown.trim_end(), format!("a\n{whole}").trim_end().to_owned());
    }

    #[test]
    fn output_does_not_depend_on_the_pieces(lines in 0..40usize, size in 1..3000usize, is_gbk: bool) {
        let text = format!("这是一行输出: {}\r\n", "ok".repeat(300)).repeat(lines);
        let is_gbk = is_gbk && lines < 3; // telling the encoding is slow
        let bytes = if is_gbk { GBK.encode(&text).0 } else { text.as_bytes().into() };
        let mut in_pieces = Output::default();
        let mut at_once = Output::default();
        bytes.chunks(size).for_each(|piece| in_pieces.push(piece));
        at_once.push(text.as_bytes());
        prop_assert_eq!(in_pieces.finish(), at_once.finish());
    }

    #[test]
    fn clipped_text_is_within_its_limit(text in ".{0,200}", limit in 48..300usize) {
        prop_assert!(clip(&text, limit).len() <= limit);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn an_upload_follows_no_link() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let uploads = folder.path().join("uploads");
    let other = folder.path().join("other");
    std::fs::create_dir(&other).unwrap();
    let workspace = crate::Workspace::open(folder.path()).unwrap();

    symlink("other", &uploads).unwrap();
    assert!(workspace.save_upload("a.md", "new".into()).await.is_err());

    std::fs::remove_file(&uploads).unwrap();
    std::fs::create_dir(&uploads).unwrap();
    std::fs::write(other.join("a.md"), "old").unwrap();
    symlink("../other/a.md", uploads.join("a.md")).unwrap();
    let saved = workspace.save_upload("a.md", "new".into()).await.unwrap();
    assert_eq!(saved, "uploads/a--2.md");
    assert_eq!(std::fs::read(other.join("a.md")).unwrap(), b"old");
}

#[test]
fn an_uploads_name_means_nothing_to_any_program() {
    for (sent, saved) in [
        ("周报 (1).docx", "周报_1.docx"),
        ("../../.bashrc", "bashrc"),
        ("C:\\Users\\a\\x.pdf:stream", "x.pdf_stream"),
        ("AGENTS.md", "file-AGENTS.md"),
        ("com1.tar.gz", "file-com1.tar.gz"),
        ("-rf $(id)\u{202e}gpj.exe. ", "rf_id_gpj.exe"),
        ("a--2-.txt", "a_2.txt"),
        ("..", "file"),
    ] {
        let (stem, extension) = crate::uploads::safe_name(sent);
        assert_eq!(stem + &extension, saved);
    }
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn any_name_becomes_one_short_visible_name(name in r"(\PC|[./\\ ]){0,300}") {
        let (stem, extension) = crate::uploads::safe_name(&name);
        let name = stem + &extension;
        prop_assert!(name.len() < 150 && !name.starts_with(['.', '-']) && !name.ends_with('.'));
        prop_assert!(!name.contains("--"));
        prop_assert!(name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)));
    }
}
