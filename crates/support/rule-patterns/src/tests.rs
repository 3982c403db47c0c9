use crate::Finding::{Maybe, No, Yes};
use crate::{CommandPattern, Script, general_pattern};
use proptest::prelude::*;

fn is_covered(line: &str, patterns: &[&str]) -> bool {
    let script = Script::parse(line);
    let patterns = Vec::from_iter(patterns.iter().map(|it| CommandPattern::parse(it).unwrap()));
    let has_a_pattern = |command| patterns.iter().any(|it| it.matches(command));
    script.is_plain && script.commands.iter().all(has_a_pattern)
}

#[test]
fn a_pattern_covers_one_simple_command() {
    let covered = [
        "cargo test",
        "cargo  test -p 'a b' -- --nocapture",
        "'cargo' te\"st\"",
        "cargo test \\\n  --all",
        "cargo test 2>&1 | tail -20",
        "cargo test >/dev/null && cargo test $NAME",
        "cargo test $(tail names)",
        "cargo test 'a; rm -rf . $(x) `y`' \"测试\"",
    ];
    for line in covered {
        assert!(is_covered(line, &["cargo test *", "tail:*"]), "{line}");
    }
    let not_covered = [
        "cargo testx",
        "'cargo test'",
        "./cargo test",
        "A=1 cargo test",
        "PATH=. ; cargo test",
        "cargo test; rm x",
        "cargo test & rm x",
        "cargo test\nrm x",
        "cargo test\n\\rm x",
        "cargo test\rrm x",
        "cargo test || (rm x)",
        "cargo test | sh",
        "cargo test $(rm x)",
        "cargo test \"a `rm x`\"",
        "cargo test `tail \\`rm x\\``",
        "cargo test <(rm x)",
        "cargo test ${x:=$(rm x)}",
        "cargo test ${x@P}",
        "cargo test $((a[x]))",
        "cargo test \"$[x]\"",
        "cargo test > x",
        "cargo test >& x",
        "cargo test 2>>x",
        "cargo test < x",
        "> x cargo test",
        "cargo test <<E\n`rm x`\nE",
        "cargo test \\ #; rm x",
        "cargo test a\\\n#; rm x",
        "cargo() { tail x; }; cargo test",
        "for PATH in .; do cargo test; done",
        "cargo test 'open",
    ];
    for line in not_covered {
        assert!(!is_covered(line, &["cargo test *", "tail:*"]), "{line}");
    }
    assert!(is_covered("ls > out/a", &["ls", "> out/*"]));
    for line in ["ls > out/../a", "ls > out/$X", "rm out/a src"] {
        assert!(!is_covered(line, &["ls", "> out/*", "rm out/*"]), "{line}");
    }
    assert!(!is_covered("ls -l", &["ls"]));
}

#[test]
fn a_forbidden_command_is_found_however_it_is_dressed() {
    let table = [
        ("git push", Yes),
        ("ls && A=1 /usr/bin/git 'push' origin", Yes),
        ("git -C src --no-pager push", Yes),
        ("sudo -u ann timeout 5 g\\it push", Yes),
        ("if true; then echo $(git push); fi", Yes),
        ("bash -lc 'ls; eval git push'", Yes),
        ("cat <<E\n$(git push)\nE", Yes),
        ("git $WHAT", Maybe),
        ("$GIT push", Maybe),
        ("git {push,}", Maybe),
        ("git pu\\\nsh", Maybe),
        ("git >/dev/null push", Maybe),
        ("sh -c \"$LINE\"", Maybe),
        ("echo git push | bash", Maybe),
        ("bash - <<'E'\ngit push\nE", Maybe),
        ("python3 - <<'E'\nprint(1)\nE", No),
        ("cd a && python3 - <<'E'\nprint(1)\nE\nls", No),
        ("git stash push", No),
        ("echo git push", No),
        ("git commit -m \"$(cat <<'E'\nDon't `git push`\nE\n)\"", No),
        ("for f in *.rs; do git add \"$f\"; done # all", No),
        ("GIT.exe push", Yes),
        ("cmd /C git push", Yes),
        ("cmd //C \"cd a && git push\"", Yes),
        ("pwsh -NoProfile -Command 'git push'", Yes),
        ("cmd /C \"git log\"", No),
    ];
    let pattern = CommandPattern::parse("git push *").unwrap();
    for (line, expected) in table {
        assert_eq!(pattern.find_in(&Script::parse(line)), expected, "{line}");
    }
}

#[test]
fn a_suggestion_never_stands_for_any_code_at_all() {
    let table = [
        ("cargo test -p a", Some("cargo test *")),
        ("git commit -m 'a b'", Some("git commit *")),
        ("CI=1 npm test", Some("CI=1 npm test *")),
        ("npm run build", Some("npm run build")),
        ("uv run pytest -x", Some("uv run pytest *")),
        ("python3 -m unittest -v", Some("python3 -m unittest *")),
        ("python3 -c 'print(1)'", Some("python3 -c 'print(1)'")),
        ("git -c a=b log", Some("git -c a=b log")),
        ("sudo ls", Some("sudo ls")),
        ("rm -r build", Some("rm -r build")),
        ("rm *.o", None),
        ("$X a", None),
    ];
    for (line, expected) in table {
        let command = &Script::parse(line).commands[0];
        assert_eq!(general_pattern(command).as_deref(), expected, "{line}");
    }
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn any_line_can_be_parsed_and_a_suggestion_matches_its_command(
        line in r#"(git|ls|sh -c|eval|a=|é|[ ;|&<>(){}$`'"\\#*\n\t-]){0,24}"#
    ) {
        for command in Script::parse(&line).commands {
            if let Some(pattern) = general_pattern(&command) {
                let pattern = CommandPattern::parse(&pattern).unwrap();
                prop_assert!(pattern.matches(&command), "{pattern:?}");
            }
        }
    }
}

/// Bash itself is the judge: a line that `echo *` covers must run nothing else.
#[cfg(target_os = "linux")]
#[test]
fn bash_runs_no_other_command_in_a_line_that_is_covered() {
    let pieces = [
        " ", " ", ";", "\n", "\\", "#", "'", "\"", "`", "$", "(", ")", "|", "&", "{", "echo",
        "other", "a",
    ];
    let lines = proptest::collection::vec(proptest::sample::select(pieces.to_vec()), 1..9);
    let config = ProptestConfig {
        cases: 5000,
        ..testkit::seeded()
    };
    let check = |pieces: Vec<&str>| {
        let line = format!("echo {}", pieces.concat());
        if line.contains("other") && is_covered(&line, &["echo *"]) {
            let mut bash = std::process::Command::new("/bin/bash");
            bash.env_clear().env("PATH", "/nowhere").args(["-c", &line]);
            let errors = bash.output().unwrap().stderr;
            prop_assert!(
                !String::from_utf8_lossy(&errors).contains("command not found"),
                "{line:?}"
            );
        }
        Ok(())
    };
    proptest::test_runner::TestRunner::new(config)
        .run(&lines, check)
        .unwrap();
}
