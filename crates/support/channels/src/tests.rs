use crate::split::split;
use crate::{Author, Chat, Quotation};
use proptest::prelude::*;

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn nothing_in_a_quotation_gets_a_line_of_its_own(name in "[a\n\":]{0,9}", text in "[a>\n\r\u{2028}]{0,20}") {
        let quotation = Quotation::forwarded(Author::Named(&name), Some(&text)).to_string();
        let mut lines = quotation.split(['\n', '\r', '\u{2028}']).skip(1);
        prop_assert!(lines.all(|line| line.starts_with("> ")));
    }

    #[test]
    fn parts_fit_and_lose_only_blanks(text in "[a \n中😀é\u{301}\u{200d}]{0,200}", limit in 2..40usize) {
        let parts = split(&text, limit, char::len_utf16);
        for part in &parts {
            prop_assert!(part.encode_utf16().count() <= limit && !part.trim().is_empty());
        }
        let ink = |text: &str| text.replace(char::is_whitespace, "");
        prop_assert_eq!(ink(&parts.concat()), ink(&text));
    }
}

#[test]
fn a_part_ends_with_a_line_a_word_or_a_whole_character() {
    assert_eq!(split("one two\nx y z", 10, |_| 1), ["one two\n", "x y z"]);
    assert_eq!(split("one two three", 10, |_| 1), ["one two ", "three"]);
    assert_eq!(split("🇨🇳🇨🇳🇨🇳", 5, |_| 1), ["🇨🇳🇨🇳", "🇨🇳"]);
    assert_eq!(split("中文字", 7, char::len_utf8), ["中文", "字"]);
}

#[test]
fn chats_that_look_alike_have_different_folders() {
    let chat = |id: &str, person: Option<&str>| Chat {
        platform: "matrix".into(),
        id: id.into(),
        thread: None,
        person: person.map(Into::into),
    };
    let chats = [
        chat("!a", None),
        chat("!A", None),
        chat("/a", None),
        chat("!a", Some("@ann")),
    ];
    let mut names: Vec<String> = chats
        .iter()
        .map(|it| it.folder_name().to_lowercase())
        .collect();
    names.sort();
    names.dedup();
    assert_eq!(names.len(), 4);
    assert!(
        chat("../../x", None)
            .folder_name()
            .starts_with("matrix_______x-")
    );
    let thread = Chat {
        thread: Some("7".into()),
        ..chats[0].clone()
    };
    assert_eq!(thread.folder_name(), chats[0].folder_name());
}
