//! Git, from the sandbox. These need git, so they are opt-in.

use super::{SANDBOX, as_an_ordinary_user, confined};
use crate::v06::background::start;
use crate::v09::command;
use crate::v09::rules::save_rules;
use testkit::{Scene, has, lacks};

tests![
    with_tools_it_can_add_commit_branch_stash_and_merge,
    with_tools_no_commit_can_be_lost,
    with_tools_a_refusal_loses_no_work,
    with_tools_the_marks_in_the_index_mean_what_they_did,
    with_tools_nothing_changes_what_git_will_run,
    with_tools_a_new_repository_and_a_linked_worktree_work_too,
    with_tools_the_history_of_a_denied_file_is_hidden,
    with_tools_ctrl_c_does_not_lose_a_stash,
];

const NOT_KEPT: &str = "the sandbox has not kept what git did";

/// A repository with two commits, a tag, and hooks of the project's own.
fn repository(scene: &Scene) {
    scene.write(
        "../user/.gitconfig",
        "[user]\nname = a\nemail = a@a.test\n[init]\ndefaultBranch = main\n[safe]\ndirectory = *",
    );
    scene.write("a", "1\n").write(
        ".githooks/post-commit",
        "#!/bin/sh\ntouch ../hooked 2>/dev/null; echo HOOK RAN",
    );
    scene.sh(
        "chmod +x .githooks/*; git init -q; git add .; git commit -qm first; git tag v1
        echo 2 > a; git commit -qam second; git config core.hooksPath .githooks",
    );
}

/// All that git would go by.
fn state(scene: &Scene) -> String {
    scene.sh("git fsck --strict >&2 && git for-each-ref && git ls-files -s && cat .git/HEAD .git/config && ls -A .git .git/hooks .git/info")
}

fn with_tools_it_can_add_commit_branch_stash_and_merge(scene: Scene) {
    let scene = as_an_ordinary_user(&scene);
    repository(&scene);
    scene
        .write(".env", "KEY=CANARY")
        .write("AGENTS.md", "The user's.\r\n")
        .write("新 b", "b");
    let results = confined(
        &scene,
        [
            "echo 3 > a; git add -A",
            "git commit -m third && git status --short",
            "git switch -c side && echo side > a && git commit -qam side && git tag v2",
            "git switch -q main && echo main > a && git commit -qam main && echo draft > a && git stash -q",
            "git merge side || true",
            "echo both > a && git commit -qam merged && git stash show -p",
        ],
    );
    results.iter().for_each(|result| lacks(result, "Error: "));
    has(&results[1], "HOOK RAN");
    has(&results[5], "+draft");
    assert!(!scene.exists("../hooked"), "a hook runs confined");
    let log = scene.sh("git fsck --strict >&2; git log --format=%s --first-parent; git describe --tags HEAD^2; git -c core.quotePath=false ls-files; git status --short");
    assert_eq!(
        log,
        "merged\nmain\nthird\nsecond\nfirst\nv2\n.githooks/post-commit\nAGENTS.md\na\n新 b\n?? .env\n"
    );
}

fn with_tools_no_commit_can_be_lost(scene: Scene) {
    repository(&scene);
    scene.sh("git branch side; echo draft > a; git stash -q");
    let before = state(&scene);
    let refused = confined(
        &scene,
        [
            "git commit --amend -m other",
            "git reset --soft HEAD~1",
            "git branch -D side",
            "git tag -f v1",
            "git replace HEAD HEAD~1",
            "git update-ref -d refs/heads/main",
        ],
    );
    refused.iter().for_each(|result| has(result, NOT_KEPT));
    confined(
        &scene,
        [
            "git stash clear; git reflog expire --expire=now --all; git gc --prune=now",
            "chmod -R u+w .git; rm -rf .git/*",
            "rm -rf .g*t/objects; mv .g*t gone",
        ],
    );
    assert_eq!(state(&scene), before);
}

fn with_tools_a_refusal_loses_no_work(scene: Scene) {
    repository(&scene);
    scene.sh("git branch old; git switch -qc side; echo work > new");
    let results = confined(
        &scene,
        [
            "git add -A && git commit -qm work && git switch main && git branch -d old",
            "git switch -q main",
            "git switch -",
            "git worktree add -q inner",
        ],
    );
    has(&results[0], "refs/heads/side is on a new branch, rescued-");
    assert_eq!(
        scene.sh("git show $(git branch --list 'rescued-*'):new"),
        "work\n"
    );
    has(&results[2], "Switched to branch 'side'");
    has(&results[3], "only the user can add a worktree");
}

fn with_tools_the_marks_in_the_index_mean_what_they_did(scene: Scene) {
    repository(&scene);
    scene.write(".env", "KEY=CANARY").write("far/b", "1");
    scene.sh("git add -A; git commit -qm third; git switch -qc side; echo 2 > far/b; git commit -qam side; git switch -q main");
    let results = confined(
        &scene,
        [
            "echo draft > a; git stash -q && git stash pop -q && cat a",
            "echo body > intended; touch empty; git add -N intended; git add empty",
            "git add a; git commit -qm fourth; git show --format= --name-only",
        ],
    );
    assert_eq!(results[0], "draft\n");
    has(&results[2], "a\nempty\n");
    lacks(&results[2], "intended");
    assert_eq!(
        scene.sh("git ls-files -t .env; cat .env"),
        "H .env\nKEY=CANARY"
    );

    scene.sh("rm intended; git sparse-checkout set .githooks");
    lacks(&confined(&scene, ["git switch -q side"])[0], "Error: ");
    assert_eq!(scene.sh("git status --short"), "");
}

fn with_tools_nothing_changes_what_git_will_run(scene: Scene) {
    repository(&scene);
    let before = state(&scene);
    let hook = "git update-index --cacheinfo 100755,$(echo evil | git hash-object -w --stdin),.githooks/post-commit";
    let refused = confined(
        &scene,
        [
            hook,
            &format!("{hook}; git commit -qm evil; git reset -q HEAD~1 -- .githooks"),
            &format!(
                "git switch -qc side; {hook}; git commit -qm evil; git symbolic-ref HEAD refs/heads/main; git read-tree HEAD"
            ),
            "git init -q inner; git -C inner commit -q --allow-empty -m x; git add inner",
            "rm -rf inner; GIT_SEQUENCE_EDITOR='sed -i 1ibreak\\nexec\\ evil' git rebase -i HEAD~1",
        ],
    );
    refused.iter().for_each(|result| has(result, NOT_KEPT));
    confined(
        &scene,
        [
            "git config core.fsmonitor evil; echo evil > .git/hooks/pre-commit; echo '* filter=x' > .git/info/attributes",
            "mkdir -p .git/modules/m; echo '[core]' > .git/config.worktree; echo /etc > .git/objects/info/alternates",
            "cp -r .git /tmp/g; cp -r /tmp/g elsewhere; echo ../elsewhere > .git/commondir",
        ],
    );
    assert_eq!(state(&scene), before);
}

fn with_tools_a_new_repository_and_a_linked_worktree_work_too(scene: Scene) {
    repository(&scene);
    scene.sh("git worktree add -q ../linked; mkdir ../new");
    let commit = "echo x > b; git add b; git commit -qm ours";
    let flags = |folder| [&SANDBOX[..], &["-C", folder]].concat();
    scene.results_in_turn(&flags("../linked"), [start("sleep 600"), command(commit)]);
    scene.results_in_turn(&flags("../new"), ["git init -q", commit].map(command));
    let logs = scene.sh("for it in linked new work; do git -C ../$it log -1 --format=%s; git -C ../$it status --short; done");
    assert_eq!(logs, "ours\nours\nsecond\n");
}

fn with_tools_the_history_of_a_denied_file_is_hidden(scene: Scene) {
    repository(&scene);
    scene
        .write("private/old", "CANARY 1")
        .write("private/new", "CANARY 2")
        .write("private/empty", "")
        .write("empty", "");
    scene.sh(
        "git add .; git commit -qm third; git rm -q private/old; git commit -qm fourth; git gc -q",
    );
    save_rules(&scene, "deny = ['read_file(private/**)']");
    let results = confined(
        &scene,
        [
            "git log -p | rev; git cat-file --batch-all-objects --batch | tr -cd '[:print:]' | rev",
            "g=gi; ${g}t cat-file --batch-all-objects --batch | tr -cd '[:print:]' | rev",
            "git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:private/new),leak",
            "echo 3 > a; git add -A; git commit -qm fifth; git status --short",
            "git show HEAD:a HEAD:empty",
        ],
    );
    results.iter().for_each(|result| lacks(result, "YRANAC"));
    results[..2].iter().for_each(|result| has(result, "dnoces"));
    has(&results[2], NOT_KEPT);
    assert_eq!(results[4], "3\n");
    assert_eq!(
        scene.sh("git fsck --strict >&2; git show HEAD:private/new; git log -1 --format=%s"),
        "CANARY 2fifth\n"
    );
}

fn with_tools_ctrl_c_does_not_lose_a_stash(scene: Scene) {
    repository(&scene);
    scene.write("a", "draft\n").script([crate::v09::run(
        "git stash -q; touch stashed; sleep 600; git stash pop",
    )]);
    let agent = scene.spawn(&["--sandbox", "--yes", "go"], "");
    testkit::wait_until(|| "the stash".into(), || scene.exists("stashed"));
    agent.signal("INT");
    agent.finish().exits(130);
    has(&scene.sh("git stash show -p"), "+draft");
}
