use super::file::Skill;
use proptest::prelude::*;
use workspace_files::Workspace;

fn parse(text: &str) -> anyhow::Result<Skill> {
    Skill::parse(text, Workspace::open("src".as_ref())?)
}

#[test]
fn front_matter_as_people_write_it() {
    let fronts = [
        "description: >\n  Use when: a\n  b",
        "description: >-\n  Use when: a\n  b",
        "description: |\n  Use when: a\n  b",
        "description: Use when: a b",
        "description: Use when: a\n  b",
        "description: Use when: a\nb\nContext: an example\n</example>",
        "description:\tUse when: a\n\tb",
        "description: 'Use when: a b'\nargument-hint: [x] [y]\nallowed-tools: Bash(git:*), Read",
        "description: old\n# a comment\ndescription: \"Use when: a b\"\nallowed-tools:\n- Read",
        "description: \"Use when:\"\nwhen_to_use: a b\nmetadata: {version: 1.0}",
    ];
    for front in fronts {
        let skill = parse(&format!("\n--- \nname: x\n{front}\n---  \nOne\n---\nTwo")).unwrap();
        let read = (&*skill.name, &*skill.description, &*skill.body);
        assert_eq!(read, ("x", "Use when: a b", "One\n---\nTwo"), "{front}");
    }
    for text in [
        "# Title\n\nWhat it does.\n\nMore.",
        "---\n---\nWhat it does.",
        "---\ndescription：What it does.\n---",
    ] {
        let skill = parse(text).unwrap();
        assert_eq!(
            (&*skill.name, &*skill.description),
            ("src", "What it does.")
        );
    }
}

#[test]
fn arguments_are_filled_in_once() {
    let fill = |body: &str, arguments| parse(body).unwrap().instructions(arguments);
    assert_eq!(
        fill(r"$ARGUMENTS|$0|$ARGUMENTS[1]|\$1|$20", "'a b' $0"),
        "'a b' $0|a b|$0|$1|$20"
    );
    assert!(fill("$0|$1|$2", r#"#42 C:\a "b c""#).starts_with(r"#42|C:\a|b c"));
    assert_eq!(fill("Greet.", "it's me"), "Greet.\n\nARGUMENTS: it's me");
}

#[test]
fn prices_and_scripts_keep_their_dollars() {
    let fill = |body: &str| parse(body).unwrap().instructions("a b c");
    for body in [
        "$0.50, $1,000, $2k, $10",
        "It costs $2.",
        "Run awk '{print $0}' f",
        "```\necho \"$0 $1\"\n```",
    ] {
        assert_eq!(fill(body), format!("{body}\n\nARGUMENTS: a b c"));
    }
    assert!(fill("Run `git show $0`, then $1.").starts_with("Run `git show a`, then b."));
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn any_front_matter_gives_an_error_or_one_index_line(
        front in r#"(name: |description: |---|\n|  |[-:>|&*!\[\]{}'"<]|字|a){0,24}"#,
    ) {
        if let Ok(skill) = parse(&format!("---\n{front}\n---\nBody")) {
            prop_assert!(!skill.name.is_empty() && !skill.name.contains(['"', ' ', '\n']));
            prop_assert!(!skill.description.is_empty() && !skill.description.contains('\n'));
        }
    }
}
