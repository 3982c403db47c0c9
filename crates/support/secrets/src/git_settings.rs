//! Git's settings are needed, and yet they may hold a token: in a remote's address, in a header, or
//! in a helper's script. This finds those, and takes them out. It suits Cargo's and Go's settings too.

use crate::open::read_small;
use regex::regex;
use std::path::Path;

const MAX_SETTINGS_BYTES: usize = 256 * 1024;

/// `name` is the name of `file`, in lower case.
pub fn is_settings_file(name: &str, file: &Path) -> bool {
    let folder = file.parent().unwrap_or(file);
    let is_in_a_git_folder =
        || folder.ends_with(".git") || folder.ends_with("git") || folder.join("HEAD").is_file();
    name.starts_with(".gitconfig")
        || ["config", "config.worktree"].contains(&name) && is_in_a_git_folder()
}

pub fn has_credentials(file: &Path) -> bool {
    let text = text_of(file);
    without_credentials(&text) != text
}

pub fn text_of(file: &Path) -> String {
    text::decode(&read_small(file, MAX_SETTINGS_BYTES).unwrap_or_default())
}

pub fn without_credentials(text: &str) -> String {
    // Most settings have none of these, and are spared the making of the patterns below.
    let lower_case = text.to_lowercase();
    let signs = [
        "@", "pass", "token", "secret", "key", "auth", "header", "helper",
    ];
    if !signs.iter().any(|sign| lower_case.contains(sign)) {
        return text.to_owned();
    }
    // A setting may follow its section's name on one line, and goes on after a backslash.
    let setting = regex!(
        r#"(?m)^([ \t#;]*(?:\[[^\]\n]*\])?[ \t]*)["']?([\w.-]+)["']?[ \t]*=((?:.*\\\n)*.*)"#
    );
    let text = setting.replace_all(text, |found: &regex::Captures| {
        let kept = if is_a_credential(&found[2], &found[3]) {
            &found[1]
        } else {
            &found[0]
        };
        kept.to_owned()
    });
    // In an SSH address the user's name is no secret, but in any other it may be a token.
    let login = regex!(r#"((?:https?|ftps?|socks5h?)://)[^ \t\n/":]*(?::[^ \t\n"]*)?@"#);
    login.replace_all(&text, "$1").into_owned()
}

fn is_a_credential(name: &str, value: &str) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    let value = value.to_lowercase().replace([' ', '"', '\''], "");
    let endings = [
        "auth",
        "extraheader",
        "helper",
        "key",
        "pass",
        "password",
        "secret",
        "token",
    ];
    let phrases = ["authorization:", "password=", "secret=", "token=", "token:"];
    name != "signingkey" && endings.iter().any(|ending| name.ends_with(ending))
        || phrases.iter().any(|phrase| value.contains(phrase))
        || name.ends_with("proxy") && value.contains('@')
}

#[test]
fn credentials_go_and_the_rest_stays() {
    let cases = [
        (
            "url = https://ann:hunter2@h.test/a.git",
            "url = https://h.test/a.git",
        ),
        (
            "[url \"https://hunter2@h.test/\"]",
            "[url \"https://h.test/\"]",
        ),
        ("# url = https://hunter2@h.test", "# url = https://h.test"),
        ("[http] extraHeader = X: hunter2\na = 1", "[http] \na = 1"),
        (
            "\thelper = \"!f() { \\\n echo hunter2; }\"\na = 1",
            "\t\na = 1",
        ),
        ("pr = !curl -H 'Authorization: hunter2'", ""),
        (
            "url = https://ann:hun/ter2@h.test/a",
            "url = https://h.test/a",
        ),
        ("proxy = ann:hunter2@h.test:80", ""),
        ("\"token\" = \"hunter2\"", ""),
        ("mine = { index = \"a\", token = \"hunter2\" }", ""),
        ("AWS_SECRET_ACCESS_KEY = \"hunter2\"", ""),
    ];
    for (text, expected) in cases {
        assert_eq!(without_credentials(text), expected);
    }
    let harmless = "[user]\nname = 张 Token\nemail = a@h.test\n[remote \"o\"]\n\
                    url = git@h.test:a/tokenizers.git\npushurl = ssh://git@h.test/secret-santa";
    assert_eq!(without_credentials(harmless), harmless);
}
