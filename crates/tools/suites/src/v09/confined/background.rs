//! Background commands, networks and caches. The servers are Python's.

use super::{SANDBOX, as_an_ordinary_user, confined};
use crate::v06::background::{after, check, running, sleeper, start};
use crate::v09::{command, run};
use serde_json::json;
use testkit::{Response, Scene, Server, Step, call, calls, has, lacks, say, wait_until};

tests![
    with_tools_later_commands_reach_its_server_and_nothing_else,
    it_ends_when_the_agent_is_killed,
    it_cannot_uncover_a_secret_for_another_command,
    what_it_plants_is_reported,
    the_network_takes_a_person_and_covers_one_command,
    a_workspace_has_caches_of_its_own,
];

/// A command that prints what is at the port of `url`, with nothing but bash.
fn get(url: &str) -> String {
    let port = url.trim_end_matches('/').rsplit(':').next().unwrap();
    format!(
        "exec 5<>/dev/tcp/127.0.0.1/{port} && printf 'GET /a HTTP/1.0\\r\\n\\r\\n' >&5 && grep -m1 THE <&5"
    )
}

fn with_tools_later_commands_reach_its_server_and_nothing_else(scene: Scene) {
    let host = Server::start(|_| Response::new(200, "text/plain", "THE HOST\n"));
    let scene = as_an_ordinary_user(&scene);
    let ours = format!(
        "until (: </dev/tcp/127.0.0.1/8000) 2>/dev/null; do sleep 0.05; done; {}",
        get(":8000")
    );
    let wanted = [
        start("/usr/bin/python3 -m http.server 8000 --bind 127.0.0.1"),
        command(&ours),
        command(&get(&host.url("/"))),
        command("tail -n +3 /proc/net/dev | grep -c -v -e lo: -e tunl0: -e sit0:; true"),
        check(json!({"id": 1, "stop": true})),
    ];
    let results = scene
        .write("a", "THE SERVER")
        .results_in_turn(&SANDBOX, wanted);
    has(&results[1], "THE SERVER");
    has(&results[2], "Connection refused");
    assert_eq!(results[3], "0\n");
    has(&results[4], "GET /a");
}

fn it_ends_when_the_agent_is_killed(scene: Scene) {
    let sleeper = sleeper(&scene);
    scene.script([
        calls([start(&format!("(setsid {sleeper} &); sleep 600"))]),
        Step::hang(),
    ]);
    let agent = scene.spawn(&["--sandbox", "--yes", "go"], "");
    wait_until(
        || "its process".into(),
        || scene.provider.count() == 2 && running(&scene, &sleeper) == 1,
    );
    agent.signal("KILL");
    wait_until(|| "its end".into(), || running(&scene, &sleeper) == 0);
}

fn it_cannot_uncover_a_secret_for_another_command(scene: Scene) {
    scene
        .write("app/conf/.env", "KEY=CANARY")
        .write("../user/private/a", "CANARY");
    let private = scene.path("../user/private");
    let racer = format!(
        "mkdir d; ln -s {} l; while :; do mv app moved; mv moved app; for it in d l; do mv -T $it .vscode; mv -T .vscode $it; done; done 2>/dev/null",
        private.display()
    );
    let mut wanted = vec![start(&racer)];
    wanted.extend(
        (0..25).map(|n| command(&format!("echo {n}; cat */conf/.env .vscode/a d/a | rev"))),
    );
    scene
        .script([calls(wanted), say("ok")])
        .run(&["--sandbox", "--yes", "go"])
        .exits(0);
    let results = scene.provider.last().texts("tool").concat();
    has(
        &results,
        &String::from_iter("The sandbox hides this file".chars().rev()),
    );
    lacks(&results, "YRANAC");
}

fn what_it_plants_is_reported(scene: Scene) {
    let (held, release) = Step::held();
    scene.script([
        calls([start(&format!(
            "{}; echo {{}} > .mcp.json; sleep 600",
            after("go")
        ))]),
        held,
    ]);
    let agent = scene.spawn(&["--sandbox", "--yes", "go"], "");
    wait_until(
        || "the second request".into(),
        || scene.provider.count() == 2,
    );
    scene.write("go", "");
    wait_until(|| "the file".into(), || scene.exists(".mcp.json"));
    release.with(say("ok"));
    agent.finish().says("A background command, or you, made, moved or replaced what the sandbox protects: .mcp.json");
}

fn the_network_takes_a_person_and_covers_one_command(scene: Scene) {
    let registry = Server::start(|_| Response::new(200, "text/plain", "THE PACKAGE\n"));
    let fetch = get(&registry.url("/"));
    let install =
        format!("cat .env ~/.npmrc > seen; touch ../escaped; {fetch} > ~/.cargo/registry/new");
    let install = || call("run_command", json!({"command": install, "network": true}));
    scene
        .write(".env", "A=CANARY")
        .write("../user/.cargo/registry/users", "");
    scene.write(
        "../user/.npmrc",
        "registry=https://mirror.test/\n//mirror.test/:_authToken=CANARY",
    );

    scene
        .script([install(), say("No.")])
        .run(&["--sandbox", "--yes", "go"])
        .exits(4);
    scene.script([
        install(),
        run(&format!("cat ~/.cargo/registry/*; {fetch}")),
        say("Done."),
    ]);
    let mut terminal = scene.terminal(&["--sandbox", "--yes", "go"]);
    terminal
        .wait_for("This one command gets the network")
        .answer("[y]es [n]o:", "y");
    assert_eq!(terminal.exit_status(), 0);

    let later = scene.provider.last().last().to_owned();
    assert_eq!(later.matches("THE PACKAGE").count(), 1, "{later}");
    has(&later, "network: true");
    has(&scene.read("seen"), "registry=https://mirror.test/");
    lacks(&scene.read("seen"), "CANARY");
    assert!(!scene.exists("../escaped") && !scene.exists("../user/.cargo/registry/new"));
}

fn a_workspace_has_caches_of_its_own(scene: Scene) {
    scene
        .write("../user/.cargo/registry/crate", "the user's")
        .write("../other/a", "");
    let [_, kept] = confined(
        &scene,
        [
            "mkdir -p $GOCACHE; echo built > $GOCACHE/a; echo poison > ~/.cargo/registry/crate",
            "cat $GOCACHE/a ~/.cargo/registry/crate",
        ],
    );
    assert_eq!(kept, "built\nthe user's");
    let elsewhere = scene.results(
        &["--sandbox", "--yes", "-C", "../other"],
        [command("cat $GOCACHE/a")],
    );
    has(&elsewhere[0], "No such file");
}
