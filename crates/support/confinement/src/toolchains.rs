//! Where compilers, interpreters and their libraries are, outside the system's own folders.

use std::path::{Path, PathBuf};

/// Where installers put toolchains, and the packages that a build with no network needs. Several of
/// these lie beside a login, which is why `.cargo` or `.m2` is never named whole.
const IN_THE_HOME_FOLDER: &[&str] = &[
    // Rust.
    ".cargo/bin",
    ".cargo/git",
    ".cargo/registry",
    ".rustup",
    // Python.
    ".pyenv",
    ".local/lib",
    ".local/pipx/venvs",
    ".local/share/pipx/venvs",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/virtualenvs",
    ".cache/pypoetry/virtualenvs",
    ".virtualenvs",
    ".conda/envs",
    // JavaScript.
    ".nvm/versions",
    ".volta",
    ".fnm",
    ".local/share/fnm",
    ".local/share/pnpm",
    ".cache/node/corepack",
    // Go.
    "go/pkg/mod",
    ".goenv",
    // Java, .NET and Ruby.
    ".sdkman/candidates",
    ".m2/repository",
    ".nuget/packages",
    ".rbenv",
    // Managers of many languages.
    ".asdf",
    ".tool-versions",
    ".local/share/mise",
];

/// Variables that put one of those elsewhere, each with the path from its value.
const MOVED_BY: &[(&str, &str)] = &[
    ("ASDF_DATA_DIR", ""),
    ("CARGO_HOME", "bin"),
    ("CARGO_HOME", "git"),
    ("CARGO_HOME", "registry"),
    ("DOTNET_ROOT", ""),
    ("GOMODCACHE", ""),
    ("GOPATH", "pkg/mod"),
    ("GOROOT", ""),
    ("JAVA_HOME", ""),
    ("NVM_DIR", "versions"),
    ("PYENV_ROOT", ""),
    ("RUSTUP_HOME", ""),
];

/// What a program in `bin` looks for beside that folder.
const BESIDE_BIN: &[&str] = &["include", "lib", "lib64", "libexec", "pyvenv.cfg"];

/// A folder with one of these in it is a whole installation: of Go, of conda, of Java.
const SIGNS_OF_AN_INSTALLATION: &[&str] = &["pkg/tool", "conda-meta", "lib/jrt-fs.jar"];

/// These hold thousands of programs, all of them the system's.
const SYSTEM_PROGRAMS: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

/// In a folder that is not only for programs, each needs a mount of its own.
const MAX_LOOSE_PROGRAMS: usize = 50;
const MAX_LINKS_IN_A_ROW: usize = 8;

/// The paths as they are named, links and all. They need not exist.
pub fn find(root: &Path, home: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(IN_THE_HOME_FOLDER.iter().map(|name| home.join(name)));
    for (variable, rest) in MOVED_BY {
        paths.extend(folders_in(variable, root).map(|folder| folder.join(rest)));
    }
    for folder in folders_in("PATH", root) {
        if SYSTEM_PROGRAMS.iter().any(|it| folder == Path::new(it)) {
            continue;
        }
        let programs = folder.read_dir().into_iter().flatten().flatten();
        let is_only_for_programs = add_if_for_programs(&folder, home, &mut paths);
        let programs = programs.filter(|entry| {
            !is_only_for_programs || entry.file_type().is_ok_and(|kind| kind.is_symlink())
        });
        let programs = programs
            .map(|entry| entry.path())
            .filter(|path| is_program(path));
        let limit = if is_only_for_programs {
            usize::MAX
        } else {
            MAX_LOOSE_PROGRAMS
        };
        for program in programs.take(limit) {
            add_program(program, root, home, &mut paths);
        }
    }
    paths
}

/// What is in the workspace is left out. It may be a stranger's link to any folder of the user's.
fn folders_in(variable: &str, root: &Path) -> impl Iterator<Item = PathBuf> {
    let value = std::env::var_os(variable).unwrap_or_default();
    let folders = Vec::from_iter(std::env::split_paths(&value));
    folders
        .into_iter()
        .filter(move |folder| folder.is_absolute() && !passes_through(folder, root))
}

fn passes_through(path: &Path, root: &Path) -> bool {
    path.ancestors()
        .any(|above| dunce::canonicalize(above).is_ok_and(|it| it.starts_with(root)))
}

/// A program is often a link to a link into its installation. Each step of the way must be there.
fn add_program(mut program: PathBuf, root: &Path, home: &Path, paths: &mut Vec<PathBuf>) {
    for _ in 0..MAX_LINKS_IN_A_ROW {
        let folder = program.parent().unwrap_or(&program).to_owned();
        if passes_through(&folder, root) {
            return;
        }
        let target = program.read_link();
        if !add_if_for_programs(&folder, home, paths) {
            paths.push(program);
        }
        let Ok(target) = target else { return };
        program = folder.join(target);
    }
}

/// If `folder` is only for programs, adds it and what belongs with it.
fn add_if_for_programs(folder: &Path, home: &Path, paths: &mut Vec<PathBuf>) -> bool {
    if !["bin", ".bin", "sbin", "shims"]
        .iter()
        .any(|name| folder.ends_with(name))
    {
        return false;
    }
    if paths.iter().any(|known| known.as_os_str() == folder) {
        return true;
    }
    paths.push(folder.to_owned());
    let Ok(prefix) = dunce::canonicalize(folder.join("..")) else {
        return true;
    };
    // Beside these `bin` folders are the user's own files, and not a program's.
    let is_the_users = prefix == home || prefix == home.join(".local");
    // A manager of versions, such as pyenv, is installed as a repository. Any other is a project.
    let is_a_manager = prefix.join("shims").is_dir() && prefix.join("versions").is_dir();
    if is_the_users || prefix.join(".git").exists() && !is_a_manager {
        return true;
    }
    if is_a_manager
        || SIGNS_OF_AN_INSTALLATION
            .iter()
            .any(|sign| prefix.join(sign).exists())
    {
        paths.push(prefix);
    } else {
        paths.extend(BESIDE_BIN.iter().map(|name| folder.with_file_name(name)));
        // By itself, a folder of this name is as likely to be one that the user shares with others.
        paths.extend(
            prefix
                .join("lib")
                .is_dir()
                .then(|| folder.with_file_name("share")),
        );
    }
    true
}

#[cfg(unix)]
fn is_program(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_program(_path: &Path) -> bool {
    false
}
