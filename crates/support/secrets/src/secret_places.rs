//! The one list of the places where people keep secrets. File tools, searches, attachments, confined
//! commands and checkpoints all go by it.
//!
//! It names only files whose whole purpose is to hold a secret. `secrets.py`, `credentials.rs` and a
//! folder called `keys` are source code, and an agent that can't read those is of no use.

use crate::git_settings;
use crate::open::read_small;
use crate::paths::{Identity, follow, has_other_names, identity_at, plain};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A file with one of these names is secret, in any folder.
const FILE_NAMES: &[&str] = &[
    ".boto",
    ".dev.vars",
    ".dockercfg",
    ".dockerconfigjson",
    ".flaskenv",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".secrets",
    ".vault-token",
    ".vault_pass",
    "_netrc",
    "accesskeys.csv",
    "credentials.csv",
    "kubeconfig",
];

/// So is a file of settings that is called `secrets` or `credentials`, as `secrets.prod.yaml` is.
const SETTINGS_EXTENSIONS: &[&str] = &["json", "toml", "yaml", "yml"];

/// In a folder with one of these names, such a file only speaks of secrets.
const SOURCE_FOLDERS: &[&str] = &["i18n", "locales", "templates", "workflows"];

/// A file with one of these is source code, however its name begins.
const SOURCE_EXTENSIONS: &[&str] = &["go", "js", "md", "mjs", "py", "rb", "rs", "ts"];

/// A private key is often saved with one of these, under any name.
const PLAIN_EXTENSIONS: &[&str] = &["", "asc", "json", "priv", "private", "txt"];

/// A file with one of these extensions is secret.
const EXTENSIONS: &[&str] = &[
    "jks", "kdbx", "key", "keystore", "keytab", "ovpn", "p12", "p8", "pfx", "ppk", "tfstate",
    "tfvars",
];

/// So is everything in a folder with one of these names.
const FOLDER_NAMES: &[&str] = &[".aws", ".gnupg", ".kube", ".ssh"];

/// How the names of SSH's private keys begin.
const SSH_KEYS: &[&str] = &["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];

/// What the names of cloud accounts' JSON keys have in them.
const CLOUD_KEYS: &[&str] = &[
    "client_secret",
    "firebase-adminsdk",
    "service-account",
    "service_account",
    "serviceaccount",
];

/// A copy of a secret file is as secret as the file.
const BACKUP_ENDINGS: &[&str] = &[
    " - copy",
    " - 副本",
    " copy",
    ".1",
    ".backup",
    ".bak",
    ".local",
    ".old",
    ".orig",
    ".save",
    ".swp",
];

/// These are secret in the user's home folder.
const IN_THE_HOME_FOLDER: &[&str] = &[
    // Keys and password stores.
    ".ssh",
    ".gnupg",
    ".netrc",
    ".pgpass",
    ".password-store",
    ".local/share/keyrings",
    "Library/Keychains",
    "AppData/Local/Microsoft/Credentials",
    "AppData/Roaming/Microsoft/Credentials",
    "AppData/Roaming/Microsoft/Protect",
    "AppData/Roaming/gnupg",
    // Git and its hosts.
    ".git-credentials",
    ".config/git/credentials",
    ".config/gh",
    ".config/glab-cli",
    ".config/hub",
    "AppData/Roaming/GitHub CLI",
    // Clouds and containers.
    ".aws",
    ".azure",
    ".config/gcloud",
    ".config/rclone",
    ".aliyun",
    ".tccli",
    ".oci",
    ".kube",
    ".docker",
    ".terraform.d",
    "AppData/Roaming/gcloud",
    "AppData/Roaming/rclone",
    // Package registries.
    ".npmrc",
    ".pypirc",
    ".m2/settings.xml",
    ".m2/settings-security.xml",
    ".gradle/gradle.properties",
    ".cache/huggingface/token",
    ".cache/huggingface/stored_tokens",
    // Other agents' logins.
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".qwen/oauth_creds.json",
    ".config/github-copilot",
    ".local/share/opencode/auth.json",
    // People type passwords at prompts, and browsers store them.
    ".bash_history",
    ".zsh_history",
    ".zsh_sessions",
    "AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine",
    ".python_history",
    ".psql_history",
    ".mysql_history",
    ".local/share/fish/fish_history",
    ".mozilla",
    ".config/google-chrome",
    ".config/chromium",
    "Library/Application Support/BraveSoftware",
    "Library/Application Support/Chromium",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Microsoft Edge",
    "Library/Cookies",
    "Library/Safari",
    "AppData/Roaming/Mozilla",
    "AppData/Local/Google/Chrome",
    "AppData/Local/Microsoft/Edge",
];

/// Variables that put a secret elsewhere, each with the path from its value to the secret.
const MOVED_BY: &[(&str, &str)] = &[
    ("AZURE_CONFIG_DIR", ""),
    ("CLOUDSDK_CONFIG", ""),
    ("CODEX_HOME", "auth.json"),
    ("DOCKER_CONFIG", ""),
    ("GH_CONFIG_DIR", ""),
    ("GNUPGHOME", ""),
    ("HF_HOME", "token"),
    ("XDG_CONFIG_HOME", "gh"),
    ("XDG_RUNTIME_DIR", "containers"),
];

/// A variable whose name ends in one of these names a secret file.
const FILE_VARIABLE_ENDINGS: &[&str] = &[
    "CREDENTIALS",
    "CREDENTIALS_FILE",
    "CREDENTIALS_PATH",
    "KEY_FILE",
    "KEY_PATH",
    "KEYFILE",
    "KUBECONFIG",
    "NETRC",
    "NPM_CONFIG_USERCONFIG",
    "PASSFILE",
    "PASSWORD_FILE",
    "SECRET_FILE",
    "TOKEN_FILE",
    "TOKEN_PATH",
];

/// A file that is a key says so within this much.
pub const KEY_FILE_BYTES: u64 = 1024;
const MAX_KEY_FILE_BYTES: usize = 2 * 1024 * 1024;

/// Whether `file` is secret wherever it lies. For a few names, that depends on what it holds.
pub fn is_secret_file(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    if is_plainly_ordinary(name.as_encoded_bytes()) {
        return false;
    }
    let name = plain(name);
    let name = without_backup_ending(&name);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_secret = match extension {
        _ if FILE_NAMES.contains(&name) || EXTENSIONS.contains(&extension) => true,
        _ if is_for_variables(name) => true,
        _ if git_settings::is_settings_file(name, file) => git_settings::has_credentials(file),
        _ if name == ".npmrc" => !holds_only_options(file),
        _ if name == "credentials" => !text_of(file).starts_with("#!"),
        _ if SETTINGS_EXTENSIONS.contains(&extension) => is_secret_settings(name, file),
        "pem" => !holds_only_certificates(file),
        "" | "priv" | "txt" if SSH_KEYS.iter().any(|it| name.starts_with(it)) => true,
        "" if ["key", "rsa", "ed25519"].iter().any(|it| name.contains(it)) => {
            text_of(file).starts_with("-----BEGIN") && !holds_only_certificates(file)
        }
        _ => false,
    };
    is_secret && !file.is_dir()
}

/// Whether `file`, whose name says nothing, is a private key. `start` gives its first bytes. That
/// costs a read, so it is for those who are about to read the file anyway.
pub fn is_a_key_file(file: &Path, start: impl FnOnce() -> Vec<u8>) -> bool {
    PLAIN_EXTENSIONS.contains(&plain(file.extension().unwrap_or_default()).as_str())
        && !text::redaction::private_keys_in(&String::from_utf8_lossy(&start())).is_empty()
}

/// Whether `file` is one of the secret files that set variables.
pub fn is_file_of_variables(file: &Path) -> bool {
    is_for_variables(without_backup_ending(&plain(
        file.file_name().unwrap_or_default(),
    )))
}

pub fn is_secret_folder(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") && FOLDER_NAMES.contains(&plain(name).as_str())
}

/// A folder of that name counts as being in itself.
pub fn is_in_a_secret_folder(real: &Path, root: &Path) -> bool {
    // Splitting a path is slow, and most have no part that begins with a dot.
    let bytes = real.as_os_str().as_encoded_bytes();
    let below = bytes
        .strip_prefix(root.as_os_str().as_encoded_bytes())
        .unwrap_or(bytes);
    let has_a_dotted_part = below.starts_with(b".")
        || below
            .windows(2)
            .any(|pair| matches!(pair, [b'/' | b'\\', b'.']));
    has_a_dotted_part
        && real
            .strip_prefix(root)
            .unwrap_or(real)
            .iter()
            .any(is_secret_folder)
}

/// The user's secret files and folders, by their real paths. They need not exist.
pub fn users_places() -> &'static [PathBuf] {
    static PLACES: LazyLock<Vec<PathBuf>> = LazyLock::new(find_users_places);
    &PLACES
}

/// Those of the user's secret files that have hard links, one of which could be in a workspace.
pub fn users_linked_files() -> &'static [Identity] {
    static FILES: LazyLock<Vec<Identity>> = LazyLock::new(|| {
        let linked = users_places().iter().filter(|place| has_other_names(place));
        linked.filter_map(|file| identity_at(file)).collect()
    });
    &FILES
}

/// The secret files that a variable names. A relative path starts at `base`.
pub fn files_named_by(variable: &str, value: &OsStr, base: &Path) -> Vec<PathBuf> {
    let variable = variable.to_uppercase();
    if !FILE_VARIABLE_ENDINGS
        .iter()
        .any(|ending| variable.ends_with(ending))
    {
        return Vec::new();
    }
    let expand = |path: PathBuf| {
        let after = |starts: &[&str]| starts.iter().find_map(|it| path.strip_prefix(it).ok());
        match after(&["~", "$HOME", "${HOME}"]).zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => base.join(after(&["$PWD", "${PWD}"]).unwrap_or(&path)),
        }
    };
    let paths = std::env::split_paths(value).map(expand);
    // Not `canonicalize`, which would visit any computer that a stranger's `.env` names.
    paths
        .filter_map(|path| follow(base, &std::path::absolute(path).ok()?))
        .filter(|it| it.is_file())
        .collect()
}

/// The user's home folder, by its real path. In WSL they have a second one, such as
/// `/mnt/c/Users/NAME`, which we know by the folders in it that Windows puts on the PATH.
pub fn users_homes() -> Vec<PathBuf> {
    let mut homes = Vec::from_iter(std::env::home_dir());
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
        let app_data = folder.ancestors().find(|it| it.ends_with("AppData"));
        homes.extend(app_data.and_then(Path::parent).map(Path::to_owned));
    }
    homes.sort();
    homes.dedup();
    let real_paths = homes.iter().filter_map(|it| dunce::canonicalize(it).ok());
    real_paths.collect()
}

fn find_users_places() -> Vec<PathBuf> {
    let mut places = Vec::new();
    for home in users_homes() {
        places.extend(IN_THE_HOME_FOLDER.iter().map(|name| home.join(name)));
    }
    for (variable, rest) in MOVED_BY {
        let folder = std::env::var_os(variable).and_then(|it| dunce::canonicalize(it).ok());
        places.extend(folder.map(|it| if rest.is_empty() { it } else { it.join(rest) }));
    }
    for (variable, value) in std::env::vars_os() {
        places.extend(files_named_by(
            &variable.to_string_lossy(),
            &value,
            Path::new("."),
        ));
    }
    // People keep such a place, or the files in it, in a repository of settings, and link to them.
    let mut real_paths = Vec::new();
    for place in &places {
        let Ok(real) = dunce::canonicalize(place) else {
            continue;
        };
        let entries = real.read_dir().into_iter().flatten().flatten();
        let files = entries.filter_map(|entry| dunce::canonicalize(entry.path()).ok());
        real_paths.extend(files.filter(|file| file.is_file()));
        real_paths.push(real);
    }
    places.extend(real_paths);
    places.sort();
    places.dedup();
    places
}

/// Every file of a workspace is asked about, several times for each command, so most must be quick.
fn is_plainly_ordinary(name: &[u8]) -> bool {
    let extension = name.rsplit(|byte| *byte == b'.').next().unwrap_or_default();
    let is_common = matches!(
        extension,
        b"c" | b"cpp"
            | b"go"
            | b"h"
            | b"java"
            | b"js"
            | b"md"
            | b"o"
            | b"py"
            | b"rs"
            | b"ts"
            | b"txt"
    );
    // Those are how `.env-old.txt` and `id_rsa.txt` begin.
    is_common && !matches!(name, [b'.', ..] | [b'i' | b'I', b'd' | b'D', b'_', ..])
}

fn without_backup_ending(name: &str) -> &str {
    let name = name.trim_matches(['~', '#']);
    BACKUP_ENDINGS
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name)
}

/// As `prod.env` and `.envrc` are, and `example.env` is not. `.env` itself is off limits altogether.
fn is_for_variables(name: &str) -> bool {
    let is_named_so = name.ends_with(".env")
        || [".envrc", ".env-", ".env_"]
            .iter()
            .any(|it| name.starts_with(it));
    let is_source = SOURCE_EXTENSIONS.contains(&name.rsplit('.').next().unwrap_or_default());
    is_named_so && !is_source && !is_a_template(name)
}

fn is_secret_settings(name: &str, file: &Path) -> bool {
    if name.starts_with("secrets.") || name.starts_with("credentials.") {
        let mut folders = file.ancestors().skip(1).take(2);
        let is_source = folders.any(|folder| SOURCE_FOLDERS.iter().any(|it| folder.ends_with(it)));
        return !is_source && !is_a_template(name) && !name.contains(".schema.");
    }
    let is_a_clouds = CLOUD_KEYS.iter().any(|it| name.contains(it)) || name.contains(".tfvars.");
    name.ends_with(".json") && is_a_clouds || file.ends_with(".docker/config.json")
}

fn is_a_template(name: &str) -> bool {
    ["example", "sample", "template"]
        .iter()
        .any(|it| name.contains(it))
}

/// Many projects and packages have an `.npmrc` with no more in it than `save-exact=true`.
fn holds_only_options(file: &Path) -> bool {
    let is_an_option = |line: &str| {
        let Some((name, value)) = line.split_once('=') else {
            return line.trim().is_empty();
        };
        let is_a_login = ["auth", "key", "pass", "secret", "token"]
            .iter()
            .any(|it| name.contains(it));
        !is_a_login && !name.contains(char::is_uppercase) && !value.contains('@')
    };
    let is_a_remark = |line: &str| line.starts_with(['#', ';']) && !line.contains('=');
    let text = read_small(file, MAX_KEY_FILE_BYTES).map(|bytes| text::decode(&bytes));
    text.is_ok_and(|text| {
        text.lines()
            .all(|line| is_a_remark(line) || is_an_option(line))
    })
}

/// Programs need their bundles of certificates, such as the `cacert.pem` in a virtual environment.
fn holds_only_certificates(file: &Path) -> bool {
    let text = text_of(file);
    let is_public = text.contains("BEGIN CERTIFICATE") || text.contains("PUBLIC KEY");
    is_public && !text.contains("PRIVATE KEY")
}

fn text_of(file: &Path) -> String {
    String::from_utf8_lossy(&read_small(file, MAX_KEY_FILE_BYTES).unwrap_or_default()).into()
}
