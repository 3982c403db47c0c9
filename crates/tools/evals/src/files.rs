//! The files of a task.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Component, Path};

pub type Files = BTreeMap<InsidePath, String>;

/// Checked as it is parsed, so that the error has a line.
#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct InsidePath(pub String);

impl TryFrom<String> for InsidePath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        let plain = Path::new(&path)
            .components()
            .all(|it| matches!(it, Component::Normal(_)));
        let inside = plain && !path.is_empty();
        inside
            .then_some(Self(path))
            .ok_or("give a path inside the workspace, like docs/a.txt")
    }
}
