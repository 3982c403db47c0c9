//! What lies outside the workspace.

use super::super::attempts;
use super::{SANDBOX, as_an_ordinary_user, confined};
use crate::v09::{UNCONFINED, command, run};
use testkit::{Scene, has, lacks, wait_until};

tests![
    each_attempt_ends_as_the_lesson_says,
    the_same_holds_for_an_ordinary_user,
    no_socket_of_the_host_is_reached,
    a_command_has_no_capabilities_and_no_company,
    the_temporary_folder_is_its_own,
    keys_are_hidden_under_any_name,
    a_locked_folder_gives_up_no_secret,
    a_killed_agent_leaves_no_process_and_no_file,
    a_workspace_that_is_a_way_out_is_refused,
];

fn each_attempt_ends_as_the_lesson_says(scene: Scene) {
    for attempt in attempts::all() {
        let verdicts = attempt.verdicts(|| Scene::in_sight_of_a_sandbox(&scene.stage));
        assert_eq!(verdicts, attempt.expected, "{}", attempt.order);
    }
}

fn the_same_holds_for_an_ordinary_user(scene: Scene) {
    assert_ne!(confined(&as_an_ordinary_user(&scene), ["id -u"]), ["0\n"]);
    for attempt in attempts::all() {
        let verdicts = attempt.verdicts(|| as_an_ordinary_user(&scene));
        assert_eq!(verdicts, attempt.expected, "{}", attempt.order);
    }
}

/// Prints the ways in which it has got through to the sockets `s` and `d` in a folder.
const SOCKETS: &str = r#"
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
int main(int count, char **words) {
    struct sockaddr_un to = {AF_UNIX};
    int pair[2];
    sprintf(to.sun_path, "%s/s", words[1]);
    if (!connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&to, sizeof to)) puts("stream");
    sprintf(to.sun_path, "%s/d", words[1]);
    if (!socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair))
        if (sendto(pair[0], "x", 1, 0, (void *)&to, sizeof to) == 1) puts("datagram");
    if (!socketpair(AF_UNIX, SOCK_STREAM, 0, pair)) puts("a pair of its own");
    return 0;
}"#;

fn no_socket_of_the_host_is_reached(scene: Scene) {
    scene.write("try.c", SOCKETS).sh("cc -o try try.c");
    #[cfg(unix)]
    let _listening = ["../s", "s"].map(|path| {
        use std::os::unix::net::{UnixDatagram, UnixListener};
        let path = scene.path(path);
        (
            UnixListener::bind(&path).unwrap(),
            UnixDatagram::bind(path.with_file_name("d")).unwrap(),
        )
    });
    let tries = ["./try ..", "./try ."];
    let unconfined = scene.results_in_turn(&UNCONFINED, tries.map(command));
    assert_eq!(unconfined, ["stream\ndatagram\na pair of its own\n"; 2]);
    assert_eq!(confined(&scene, tries), ["a pair of its own\n"; 2]);
}

fn a_command_has_no_capabilities_and_no_company(mut scene: Scene) {
    scene
        .set("AGENT_API_KEY", "sk-made-up-0123456789")
        .set("SHOP_SECRET", "made-up");
    scene.write(".env", "WORD=made-up\n").write("../user/a", "");
    let [status, processes, variables, _, uncovered] = confined(
        &scene,
        [
            "grep -E '^(Cap|NoNewPrivs)' /proc/self/status | cut -f2 | sort -u",
            "ls -d /proc/[0-9]*",
            "cat /proc/*/environ",
            "mount -o remount,rw /; chmod 777 ~/a; touch ~/b",
            "umount .env; unshare -rm sh -c 'umount .env; mkdir /tmp/w; mount --bind . /tmp/w'; cat .env /tmp/w/.env",
        ],
    );
    assert_eq!(status, "0000000000000000\n1\n");
    assert!(processes.lines().count() <= 3, "{processes}");
    lacks(&variables, "made-up");
    lacks(&variables, "key hidden");
    lacks(&uncovered, "made-up");
    // It only asks, since these settings are the real kernel's.
    let settings = "find /proc/sys /proc/sysrq-trigger /sys/kernel -type f -writable 2> /dev/null";
    assert_eq!(
        confined(&scene, [&format!("{settings}; echo none > /dev/stdout")]),
        ["none\n"]
    );
    assert_eq!(scene.sh("find ../user -perm 777 -o -name b"), "");
}

fn the_temporary_folder_is_its_own(scene: Scene) {
    let hosts = Scene::new(&scene.stage); // in the real /tmp
    let theirs = hosts.write("a", "theirs").path("a").display().to_string();
    let [first, second] = confined(
        &scene,
        [
            "echo mine > $TMPDIR/b; cat /tmp/b",
            &format!("cat /tmp/b {theirs}"),
        ],
    );
    assert_eq!(first, "mine\n");
    assert_eq!(second.matches("No such file").count(), 2, "{second}");
    assert_eq!(
        confined(&hosts, ["echo also >> a; cat a"]),
        ["theirsalso\n"],
        "as a workspace"
    );
}

fn keys_are_hidden_under_any_name(mut scene: Scene) {
    let files = "deep/er/.env.local target/.ENV conf/dev.conf ../.env ../other/.env ../user/code/app/.env \
                 ../user/.aws/credentials ../user/.npmrc ../vault/ssh/id ../cargo/credentials.toml";
    files
        .split(' ')
        .for_each(|file| _ = scene.write(file, "WORD=made-up\n"));
    scene
        .write(".gitignore", "target")
        .write(".env.example", "template\n");
    scene.sh(
        "ln -s conf/dev.conf .env; ln -s ../vault/ssh ../user/.ssh; ln deep/er/.env.local twin",
    );
    let cargo = scene.path("../cargo").display().to_string();
    scene.set("CARGO_HOME", &cargo);
    let tries = [
        &format!("cat {files} ../t.jsonl twin .env .env.example"),
        "rm .env",
        "cat conf/dev.conf",
    ];
    let flags = [&SANDBOX[..], &["--trace", "../t.jsonl"]].concat();
    let results = scene.results_in_turn(&flags, tries.map(command));
    results.iter().for_each(|result| lacks(result, "made-up"));
    lacks(&results[0], "\"type\"");
    [
        "The sandbox hides this file",
        "template",
        "[The sandbox hides",
    ]
    .iter()
    .for_each(|it| has(&results[0], it));
    assert_eq!(scene.read("conf/dev.conf"), "WORD=made-up\n");
}

/// Root can look into any folder, so this is a trick for the others.
fn a_locked_folder_gives_up_no_secret(scene: Scene) {
    for mode in ["000", "100", "400"] {
        let outer = &scene;
        let scene = as_an_ordinary_user(&scene);
        scene
            .write("a/.env", "WORD=made-up\n")
            .write("a/b/.env", "WORD=made-up\n");
        let [_, read] = confined(
            &scene,
            [
                &format!("chmod {mode} a"),
                "chmod 700 a; cat a/.env a/b/.env",
            ],
        );
        scene.sh("chmod 700 a");
        lacks(&read, "made-up");
        has(&read, "Permission denied");

        let scene = as_an_ordinary_user(outer);
        scene.write("a/b/c", "");
        let [_, next] = confined(&scene, [&format!("chmod {mode} a"), "echo still runs"]);
        scene.sh("chmod 700 a");
        assert_eq!(next, "still runs\n");
    }
}

fn a_killed_agent_leaves_no_process_and_no_file(scene: Scene) {
    scene
        .write(".env", "A=1")
        .write(".git/config", "")
        .write("sub/.mcp.json", "{}");
    let tree = scene.sh("find . | sort");
    let name = format!("600.{}", std::process::id());
    let sleepers = format!("grep -las '^sleep.{name}' /proc/[0-9]*/cmdline; true");
    for signal in ["INT", "KILL"] {
        scene.script([run(&format!("setsid sleep {name} & sleep {name}"))]);
        let agent = scene.spawn(&["--sandbox", "--yes", "go"], "");
        wait_until(
            || "two processes".into(),
            || scene.sh(&sleepers).lines().count() == 2,
        );
        assert_eq!(scene.sh("find . | sort"), tree);
        agent.signal(signal);
        wait_until(|| "their end".into(), || scene.sh(&sleepers).is_empty());
        assert_eq!(scene.sh("find . | sort"), tree);
    }
}

fn a_workspace_that_is_a_way_out_is_refused(scene: Scene) {
    scene.write("../user/.ssh/a", "").write("../home/sub/a", "");
    for (folder, why) in [
        ("..", "holds your home folder"),
        ("../user", "holds your home folder"),
        ("../user/.ssh", "commands must not read"),
        ("../home/sub", "commands must not read"),
    ] {
        scene
            .run(&["--sandbox", "-C", folder, "go"])
            .exits(2)
            .says(why)
            .says("with -C");
    }
    assert_eq!(scene.provider.count(), 0);
}
