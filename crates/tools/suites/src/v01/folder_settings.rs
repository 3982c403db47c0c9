//! A folder's `.env` against the user's own settings. Every address that could be reached is a fake.

use testkit::{Provider, Scene, has, lacks, say};

tests![
    it_never_displaces_the_users_settings,
    an_unknown_outside_address_is_not_used_unasked,
    a_learners_own_file_needs_no_yes,
    unix_a_yes_holds_for_those_values_in_that_folder,
    unix_no_is_for_now_and_ignore_is_for_good,
];

const LEFT_OUT: &str = "This folder's .env is not used";
const QUESTION: &str = "[i]gnore:";

/// The user's DeepSeek is the scene's provider, and the folder's server is the one that is returned.
fn with_own_settings(scene: Scene) -> (Scene, Provider) {
    let scene = scene.without_provider();
    let own = format!(
        "DEEPSEEK_API_KEY=mine\nDEEPSEEK_BASE_URL={}",
        scene.provider.url()
    );
    scene
        .write("../home/.env", own)
        .provider
        .then_always(say("From mine."));
    let theirs = Provider::start();
    theirs.then_always(say("From theirs."));
    (scene, theirs)
}

fn naming(theirs: &Provider, model: &str) -> String {
    format!("AGENT_BASE_URL={}\nAGENT_MODEL={model}\n", theirs.url())
}

fn it_never_displaces_the_users_settings(scene: Scene) {
    let (scene, theirs) = with_own_settings(scene);
    let url = theirs.url();
    for settings in [
        naming(&theirs, "m"),
        format!("API_BASE_URL={url}\nAPI_KEY=app\nMODEL_NAME=m"),
        format!("OPENAI_API_KEY=app\nOPENAI_BASE_URL={url}"),
        format!("DEEPSEEK_BASE_URL={url}"),
        "DEEPSEEK_API_KEY=app".into(),
        "MODEL_NAME=bert-base".into(),
        "API_BASE_URL=/api".into(),
        "AGENT_PROVIDER=nonsense".into(),
    ] {
        let outcome = scene
            .write(".env", &settings)
            .run(&["--yes", "hi"])
            .answers("From mine.");
        assert_eq!(outcome.stderr.matches(LEFT_OUT).count(), 1, "{settings}");
        let sent = scene.provider.last();
        assert_eq!(
            sent.header("authorization"),
            Some("Bearer mine"),
            "{settings}"
        );
        assert_eq!(sent.body["model"], "deepseek-flash", "{settings}");
    }
    // Settings that lack their model are still the user's choice of a server.
    scene.write(
        "../home/.env",
        format!("AGENT_BASE_URL={}", scene.provider.url()),
    );
    scene
        .write(".env", naming(&theirs, "m"))
        .run(&["hi"])
        .exits(2)
        .says("no model is named");
    assert_eq!(theirs.count(), 0);
}

fn an_unknown_outside_address_is_not_used_unasked(scene: Scene) {
    let scene = scene.without_provider();
    for url in [
        "https://x.invalid/v1",
        "http://localhost@x.invalid",
        "http://localhost.invalid",
    ] {
        scene.write(".env", format!("AGENT_BASE_URL={url}\nAGENT_MODEL=m"));
        // With no message to send, a fault here would reach no server.
        scene
            .pipe(&["--yes"], "")
            .exits(2)
            .says("a server that we don't know")
            .says("say yes");
    }
}

fn a_learners_own_file_needs_no_yes(scene: Scene) {
    let scene = scene.without_provider();
    let local = naming(&scene.provider, "m");
    let cases: [(&str, &[&str], &str); 4] = [
        ("DEEPSEEK_API_KEY=sk-1", &[], "api.deepseek.com"),
        (
            "MOONSHOT_API_KEY=sk-1\nAGENT_MODEL=m",
            &["--provider", "kimi-cn"],
            "api.moonshot.cn",
        ),
        ("AGENT_MODEL=qwen3", &["--provider", "ollama"], "qwen3 at"),
        (&local, &[], "m at http://127.0.0.1"),
    ];
    for (settings, flags, banner) in cases {
        // No message is sent: the banner shows what would be used.
        let outcome = scene
            .write(".env", settings)
            .pipe(flags, "")
            .exits(0)
            .says(banner);
        lacks(&outcome.stderr, LEFT_OUT);
    }
    #[cfg(unix)]
    scene
        .script([say("Hello.")])
        .terminal(&["hi"])
        .wait_for("Hello.");
}

fn unix_a_yes_holds_for_those_values_in_that_folder(scene: Scene) {
    let (scene, theirs) = with_own_settings(scene);
    let settings = naming(&theirs, "m") + "AGENT_API_KEY=their-key\n";
    let terminal = scene.write(".env", &settings).terminal(&["--yes", "hi"]);
    terminal.wait_for_prompt(QUESTION);
    has(&terminal.screen(), &theirs.url());
    assert_eq!(theirs.count(), 0);
    terminal.answer(QUESTION, "y").wait_for("From theirs.");
    lacks(&scene.read("../home/agreed-folders"), "their-key");

    scene
        .write(".env", format!("{settings}PORT=80"))
        .run(&["hi"])
        .answers("From theirs.");
    scene.write("other/.env", &settings);
    assert_eq!(scene.sh(r#"cd other; "$0" hi"#), "From mine.\n");
    scene
        .write(".env", naming(&theirs, "another"))
        .run(&["hi"])
        .answers("From mine.");
}

fn unix_no_is_for_now_and_ignore_is_for_good(scene: Scene) {
    let (scene, theirs) = with_own_settings(scene);
    scene.write(".env", naming(&theirs, "m"));
    let mut interrupted = scene.terminal(&["hi"]);
    interrupted.wait_for_prompt(QUESTION).send("\x03");
    assert_eq!(interrupted.exit_status(), 130);
    for answer in ["n", "忽略"] {
        scene
            .terminal(&["hi"])
            .answer(QUESTION, answer)
            .wait_for("From mine.");
    }
    scene
        .terminal(&["hi"])
        .wait_for("From mine.")
        .wait_for("To be asked again");
    assert_eq!(theirs.count(), 0);
}
