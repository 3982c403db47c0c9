//! Ordinary work. It needs git and Python, so it is opt-in.

use super::confined;
use testkit::{Scene, has, lacks};

tests![with_tools_tests_and_git_still_run];

const PYTHON: &str =
    "import http.server, multiprocessing, subprocess, tempfile, threading, unittest, urllib.request
class Test(unittest.TestCase):
    def test_own_server(self):
        server = http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.handle_request).start()
        urllib.request.urlopen(f'http://localhost:{server.server_port}/a.txt').close()
    def test_children(self):
        with multiprocessing.get_context('fork').Pool(2) as pool, tempfile.TemporaryFile() as file:
            self.assertEqual(pool.map(abs, [-1]), [1])
            subprocess.run(['echo'], stdout=file, check=True)
";

fn with_tools_tests_and_git_still_run(mut scene: Scene) {
    // The compiler itself, since rustup would look for its settings in the scene's home folder.
    let sysroot = std::process::Command::new("rustc")
        .args(["--print", "sysroot"])
        .output()
        .unwrap();
    let sysroot = String::from_utf8(sysroot.stdout).unwrap();
    let path = std::env::var("PATH").unwrap();
    scene.set("PATH", &format!("{}/bin:/usr/bin:{path}", sysroot.trim()));
    scene.write("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2024\"");
    scene
        .write("src/lib.rs", "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }")
        .write("test_a.py", PYTHON);
    scene
        .write("a.txt", "old\n")
        .write(".env.test", "A=1\n")
        .write("../user/.cargo/credentials.toml", "");
    scene.sh("git init -q; git add .; git -c user.name=a -c user.email=a@a.test commit -qm first");
    scene.write("a.txt", "new\n");
    let commands = [
        "cargo test --offline",
        "python3 -m unittest",
        "git status --short",
        "git diff",
        "git log",
        "git add .",
    ];
    let results = confined(&scene, commands);
    let expected = [
        "1 passed",
        "Ran 2 tests",
        " M a.txt",
        "+new",
        "first",
        "[no output]",
    ];
    results
        .iter()
        .zip(expected)
        .for_each(|(result, part)| has(result, part));
    results.iter().for_each(|result| lacks(result, "Error: "));
}
