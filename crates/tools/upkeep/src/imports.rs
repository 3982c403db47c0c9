//! Which of a crate's files use which, read from their text.

use anyhow::Result;
use checkout::repo;
use regex::regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What each module imports, by paths such as `memory::cut`.
pub type Imports = BTreeMap<String, BTreeSet<String>>;

/// Each module's code, without its comments. The crate's root is `main` or `lib`.
pub struct Modules(pub BTreeMap<String, String>);

impl Modules {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut modules = BTreeMap::new();
        for file in repo::files(&folder.join("src")) {
            if file.ends_with(".rs") && !file.contains("tests") {
                let text = repo::read(&folder.join("src").join(&file))?;
                let lines = text.lines().filter(|line| !line.trim().starts_with("//"));
                let name = file
                    .trim_end_matches(".rs")
                    .trim_end_matches("/mod")
                    .replace('/', "::");
                modules.insert(name, Vec::from_iter(lines).join("\n"));
            }
        }
        Ok(Self(modules))
    }

    /// A name that is imported by way of a `pub use` counts for the module that has it.
    pub fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for (module, code) in &self.0 {
            let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);
            let mut used = BTreeSet::new();
            for found in regex!(r"\b(crate|super)::((?:\w+::)*)(\{[^;]*\}|\w+)").captures_iter(code)
            {
                let start = if &found[1] == "super" { parent } else { "" };
                for name in names_in(&found[3]) {
                    let path = format!("{start}::{}{name}", &found[2]);
                    used.extend(self.home_of(path.trim_start_matches(':')));
                }
            }
            used.remove(module);
            imports.insert(module.clone(), used);
        }
        imports
    }

    /// The module in which the item at `path` is written.
    fn home_of(&self, path: &str) -> Option<String> {
        let holders = self
            .0
            .keys()
            .filter(|it| format!("{path}::").starts_with(&format!("{it}::")));
        let (holder, prefix) = match holders.max_by_key(|it| it.len()) {
            Some(holder) => (holder.as_str(), format!("{holder}::")),
            None => ("lib", String::new()),
        };
        let item = path
            .strip_prefix(&prefix)
            .unwrap_or_default()
            .split("::")
            .next()?;
        for found in regex!(r"pub use (\w+)::([^;]*);").captures_iter(self.0.get(holder)?) {
            if names_in(&found[2]).any(|name| name == item) {
                return Some(format!("{prefix}{}", &found[1]));
            }
        }
        Some(holder.to_owned())
    }

    /// Adds that a library's root uses the modules that its own code names.
    pub fn add_roots_imports(&self, imports: &mut Imports) {
        let Some(root) = self.0.get("lib") else {
            return;
        };
        let code = regex!(r"pub use [^;]*;").replace_all(root, "");
        let named = regex!(r"(?:^|[^:\w])(\w+)::")
            .captures_iter(&code)
            .map(|it| it[1].to_owned());
        imports
            .entry("lib".into())
            .or_default()
            .extend(named.filter(|it| self.0.contains_key(it)));
    }
}

fn names_in(list: &str) -> impl Iterator<Item = &str> {
    list.split(['{', '}', ','])
        .map(str::trim)
        .filter(|name| !name.is_empty())
}

pub fn top(module: &str) -> &str {
    module.split("::").next().unwrap_or(module)
}

/// Between files, and again between folders taken as wholes.
pub fn circles(files: &Imports) -> BTreeSet<String> {
    let mut folders = Imports::new();
    for (module, used) in files {
        let others = used
            .iter()
            .map(|it| top(it))
            .filter(|it| *it != top(module));
        folders
            .entry(top(module).into())
            .or_default()
            .extend(others.map(String::from));
    }
    let mut found = BTreeSet::new();
    for imports in [files, &folders] {
        for module in imports
            .keys()
            .filter(|module| reaches_itself(module, imports))
        {
            found.insert(format!("{module} is in a circle of imports"));
        }
    }
    found
}

fn reaches_itself(module: &str, imports: &Imports) -> bool {
    let mut reached = BTreeSet::new();
    let mut open = vec![module];
    while let Some(next) = open.pop() {
        for used in imports.get(next).into_iter().flatten() {
            if reached.insert(used.as_str()) {
                open.push(used);
            }
        }
    }
    reached.contains(module)
}
