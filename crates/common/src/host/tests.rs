use super::edit;
use crate::testing::seeded;
use crate::text::{clip, decode};
use encoding_rs::{BIG5, GBK, SHIFT_JIS, WINDOWS_1252};
use proptest::prelude::*;

#[test]
fn legacy_encodings_are_recognised() {
    let cases = [
        (GBK, "你好"),
        (GBK, "name=张三\n"),
        (BIG5, "這是一份使用繁體中文寫成的會議記錄，請大家在週五之前閱讀。"),
        (SHIFT_JIS, "これは日本語で書かれたファイルです。"),
        (WINDOWS_1252, "The café serves crème brûlée."),
    ];
    for (encoding, text) in cases {
        assert_eq!(decode(&encoding.encode(text).0), text);
    }
}

#[test]
fn a_character_that_the_encoding_lacks_is_refused() {
    let error = edit::replace(&GBK.encode("红色的茶壶").0, "茶壶", "🫖").unwrap_err();
    assert!(error.to_string().contains("GBK"));
}

#[test]
fn a_file_edited_during_the_question_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let change = super::Workspace::open(folder.path()).unwrap().prepare_write("a", "ours", false);
    std::fs::write(folder.path().join("a"), "theirs").unwrap();
    assert!(change.unwrap().apply().is_err());
    assert_eq!(std::fs::read(folder.path().join("a")).unwrap(), b"theirs");
}

proptest! {
    #![proptest_config(seeded())]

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
        let edited = edit::replace(&encode("旧OLD"), &old, &old.replace("旧OLD", "新NEW"));
        prop_assert_eq!(edited.unwrap(), encode("新NEW"));
    }

    #[test]
    fn an_edit_of_any_bytes_is_exact_or_refused(before: Vec<u8>, after: Vec<u8>) {
        if let Ok(edited) = edit::replace(&[&before, &b" old "[..], &after].concat(), "old", "newer") {
            prop_assert_eq!(edited, [&before, &b" newer "[..], &after].concat());
        }
    }

    #[test]
    fn clipped_text_is_within_its_limit(text in ".{0,200}", limit in 48..300usize) {
        prop_assert!(clip(&text, limit).len() <= limit);
    }
}
