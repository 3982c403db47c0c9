//! A change to a file, worked out first and made later, so that it can be shown in between.

use crate::MAX_EDIT_BYTES;
use crate::converter::{self, Converter, WHICH_STAGE_CAN};
use crate::document_change::DocumentTexts;
use crate::seen::Knowledge;
use crate::tool_names::tool_names;
use crate::windows::explain_if_in_use;
use crate::workspace::Place;
use crate::{Workspace, edit, form, preview, save};
use anyhow::{Context, Result, bail, ensure};
use secrets::open;
use secrets::paths::plain;
use secrets::secret_places::{is_in_a_secret_folder, is_secret_file};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use tasks::{Waiter, in_background, to_the_end};
use text::redaction::{redact_result, would_lose_a_key};
use text::{clip, count, decode};

const MARK: &str = "`[key hidden]` stands for a secret that is hidden from you.";

const MAX_REPLACEMENTS: usize = 100;
/// The most of an edit's diff that goes back to the model.
const MAX_SHOWN_BYTES: usize = 3000;

/// Puts `new` in the one place where a file, as a read shows it, says `old`.
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// If true, there may be many such places, and each is replaced.
    pub all: bool,
}

#[derive(Clone)]
pub struct Change {
    /// This and the bytes are shared, so that a clone is cheap.
    workspace: Arc<Workspace>,
    path: String,
    /// `None` for a new file.
    before: Option<Arc<[u8]>>,
    after: Arc<[u8]>,
    diff: String,
    /// How much the model will know of the file afterwards.
    knowledge: Knowledge,
    is_secret: bool,
    /// For the model, after the result.
    remark: String,
    /// Set if the file is a document.
    document: Option<DocumentTexts>,
}

impl Workspace {
    /// Prepares to create or replace a file. A new one is UTF-8, and an old one keeps its form.
    pub async fn prepare_write(
        &self,
        path: &str,
        content: &str,
        create_dirs: bool,
    ) -> Result<Change> {
        let workspace = self.share();
        let path = path.to_owned();
        let content = content.to_owned();
        in_background(move |waiter| workspace.work_out_write(&path, &content, create_dirs, &waiter))
            .await
    }

    /// Prepares to make the `replacements` in order, each in the text that the last has left. If
    /// one of them fails, none is made.
    pub async fn prepare_edit(&self, path: &str, replacements: Vec<Replacement>) -> Result<Change> {
        let workspace = self.share();
        let path = path.to_owned();
        in_background(move |waiter| workspace.work_out_edit(&path, &replacements, &waiter)).await
    }

    fn work_out_write(
        &self,
        path: &str,
        content: &str,
        create_dirs: bool,
        waiter: &Waiter,
    ) -> Result<Change> {
        let place = self.place_to_write(path)?;
        ensure!(
            !path.ends_with('/'),
            "`{path}` names a folder. Add the file's name."
        );
        let converter = converter::writer_of(&place.real);
        if converter.is_none() && form::is_binary_format(&place.real) {
            bail!(cannot_write(path));
        }
        let folder = place.real.parent().unwrap_or(self.root());
        ensure!(
            create_dirs || folder.is_dir(),
            "the folder `{}` does not exist. Check the path, or set create_dirs to true.",
            self.display(folder)
        );
        if let Some(converter) = converter {
            return self.work_out_document(converter, &place, content, waiter);
        }
        let Some(before) = self.current_bytes(&place, path)? else {
            ensure!(
                !would_lose_a_key("", content),
                "not run. {MARK} It must not go into a file."
            );
            return Ok(self.change(&place, None, content.into(), Knowledge::Whole));
        };
        let knowledge = self.check_knowledge(&place, path, &decode(&before), content)?;
        check_nothing_is_lost(knowledge, path, &format!(", or use {}", tool_names().edit))?;
        let after = form::keep(&before, content);
        let after = after.with_context(|| format!("`{path}` was not changed"))?;
        let remark = match form::describe(&after).as_str() {
            "" => String::new(),
            form => format!(" It keeps its form: {form}."),
        };
        let change = self.change(&place, Some(before), after, Knowledge::Whole);
        Ok(Change { remark, ..change })
    }

    fn work_out_document(
        &self,
        converter: &dyn Converter,
        place: &Place,
        content: &str,
        waiter: &Waiter,
    ) -> Result<Change> {
        let path = self.display(&place.real);
        let not_written = || format!("`{path}` was not written");
        ensure!(
            !would_lose_a_key("", content),
            "not run. {MARK} It must not go into a file."
        );
        let before = self.current_bytes(place, &path)?;
        let after = converter
            .write(&place.real, content)
            .with_context(not_written)?;
        let texts = DocumentTexts::of(converter, &place.real, before.as_deref(), &after, waiter);
        let texts = texts.with_context(not_written)?;
        if let Some(text) = &texts.before {
            check_nothing_is_lost(
                self.check_knowledge(place, &path, text, content)?,
                &path,
                "",
            )?;
        }
        let diff = texts.diff(&path);
        Ok(Change {
            diff,
            document: Some(texts),
            remark: converter.remark(&place.real, content),
            ..self.change_without_diff(place, before, after, Knowledge::Whole)
        })
    }

    fn work_out_edit(
        &self,
        path: &str,
        replacements: &[Replacement],
        waiter: &Waiter,
    ) -> Result<Change> {
        ensure!(
            replacements.len() <= MAX_REPLACEMENTS,
            "not run. Give at most {MAX_REPLACEMENTS} edits in one call."
        );
        let place = self.place_to_write(path)?;
        ensure!(
            converter::reader_of(&place.real).is_none(),
            "not run. `{path}` is a document, which can't be edited in place. Write a whole .docx or .xlsx instead."
        );
        let before = self.current_bytes(&place, path)?;
        let before =
            before.with_context(|| format!("`{path}` does not exist. {}", self.beside(path)))?;
        let new_texts = String::from_iter(replacements.iter().map(|it| it.new.as_str()));
        // An edit keeps the rest of the file, but does not show it: the model knows what it knew.
        let text = decode(&before);
        let knowledge = self.check_knowledge(&place, path, &text, &new_texts)?;
        let mut after = before.clone();
        for (Replacement { old, new, all }, number) in replacements.iter().zip(1..) {
            waiter.check()?;
            ensure!(
                !would_lose_a_key(&text, old),
                "not run. {MARK} Leave it out of `old`."
            );
            after = edit::replace(&after, old, new, *all).with_context(|| {
                match replacements.len() {
                    1 => format!("`{path}` was not changed"),
                    total => format!(
                        "`{path}` was not changed at all, since edit {number} of {total} fails"
                    ),
                }
            })?;
            ensure!(
                after.len() as u64 <= 2 * MAX_EDIT_BYTES,
                "not run. `{path}` would grow past 20 MiB."
            );
        }
        let change = self.change(&place, Some(before), after, knowledge);
        Ok(Change {
            remark: changed_lines(&change.diff),
            ..change
        })
    }

    /// How much the model knows of a file that says `text`, provided that it may put `new` there.
    fn check_knowledge(
        &self,
        place: &Place,
        path: &str,
        text: &str,
        new: &str,
    ) -> Result<Knowledge> {
        let knowledge = self.seen.knowledge_of(&place.real, text);
        // The answer to an edit that misses, and the diff of any change, would show the secret.
        ensure!(
            !place.is_secret || matches!(knowledge, Knowledge::Part | Knowledge::Whole),
            "not run. `{path}` may hold secrets. Read it first, which asks the user."
        );
        ensure!(
            !would_lose_a_key(text, new),
            "not run. {MARK} Use {}, and leave it be.",
            tool_names().edit
        );
        Ok(knowledge)
    }

    fn change(
        &self,
        place: &Place,
        before: Option<Vec<u8>>,
        after: Vec<u8>,
        knowledge: Knowledge,
    ) -> Change {
        let diff = preview::diff(&self.display(&place.real), before.as_deref(), &after);
        Change {
            diff,
            ..self.change_without_diff(place, before, after, knowledge)
        }
    }

    fn change_without_diff(
        &self,
        place: &Place,
        before: Option<Vec<u8>>,
        after: Vec<u8>,
        knowledge: Knowledge,
    ) -> Change {
        let path = self.display(&place.real);
        // A new `.npmrc` gives nothing away and replaces nothing. A new file in `.ssh` may let someone in.
        let is_secret = place.is_secret
            && (before.is_some() || is_in_a_secret_folder(&place.real, Path::new("")));
        Change {
            workspace: Arc::new(self.share()),
            diff: String::new(),
            document: None,
            remark: String::new(),
            path,
            before: before.map(Arc::from),
            after: after.into(),
            knowledge,
            is_secret,
        }
    }

    /// For a conversation that is taken up again: `path` said `text` when it was last seen.
    pub fn remember(&self, path: &str, text: &str) {
        if let Some(real) = self.inside(path) {
            self.seen.note(&real, Some(text), Knowledge::Whole);
        }
    }

    fn current_bytes(&self, place: &Place, path: &str) -> Result<Option<Vec<u8>>> {
        let Ok(file) = place.real.metadata() else {
            return Ok(None);
        };
        ensure!(
            file.is_file(),
            "`{path}` is not a file. Give the path of one."
        );
        ensure!(
            !file.permissions().readonly(),
            "`{path}` is read-only. Ask the user to unlock it."
        );
        let mut bytes = Vec::new();
        let file = self
            .open_file(place)
            .with_context(|| format!("cannot read `{path}`"))?;
        file.take(MAX_EDIT_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= MAX_EDIT_BYTES,
            "`{path}` is over 10 MiB, the limit for a change. Ask the user to make it."
        );
        Ok(Some(bytes))
    }
}

impl Change {
    /// A unified diff, under a line that names the file and warns of what a diff can't show.
    pub fn diff(&self) -> String {
        self.diff.clone()
    }

    /// Whether it changes a secret place.
    pub fn is_secret(&self) -> bool {
        self.is_secret
    }

    /// Whether it replaces a document that a person may have laid out.
    pub fn loses_formatting(&self) -> bool {
        self.document
            .as_ref()
            .is_some_and(|texts| texts.loses_formatting)
    }

    /// Where the file really is, from the workspace.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What the file will hold.
    pub fn new_content(&self) -> &[u8] {
        &self.after
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// By how many bytes the file grows. A new one counts for at least one.
    pub fn growth(&self) -> u64 {
        match &self.before {
            Some(before) => self.after.len().saturating_sub(before.len()) as u64,
            None => self.after.len().max(1) as u64,
        }
    }

    /// Whether the file is called `name`, in any folder, or is the workspace's `name` by a link.
    pub fn is_to(&self, name: &str) -> bool {
        let root = self.workspace.root();
        let path = Path::new(&self.path);
        plain(path.file_name().unwrap_or_default()) == name
            || same_file::is_same_file(root.join(name), root.join(path)).unwrap_or(false)
    }

    /// Makes the change, and says what it did.
    pub async fn apply(self) -> Result<String> {
        to_the_end(move || self.make()).await
    }

    fn make(self) -> Result<String> {
        let Self {
            workspace,
            path,
            before,
            after,
            knowledge,
            remark,
            is_secret,
            document,
            ..
        } = self;
        // The user may have taken minutes to approve, and may have used them to edit the file.
        workspace.look_again();
        let place = workspace.place_to_write(&path)?;
        let is_unchanged = workspace.current_bytes(&place, &path)?.as_deref() == before.as_deref();
        ensure!(is_unchanged, "`{path}` has just changed. Read it again.");
        let is_needed = before.as_ref() != Some(&after);
        if is_needed {
            let written = write(&workspace, &place, before.as_deref(), &after);
            written
                .map_err(explain_if_in_use)
                .with_context(|| format!("cannot write `{path}`"))?;
            if is_secret_file(&place.real) || is_in_a_secret_folder(&place.real, workspace.root()) {
                workspace.look_again();
            }
        }
        let text = match &document {
            Some(texts) => texts.after.to_string(),
            None => decode(&after).to_string(),
        };
        if knowledge != Knowledge::Stale {
            workspace.seen.note(&place.real, Some(&text), knowledge);
        }
        if knowledge == Knowledge::Whole && !is_secret {
            workspace.seen.note_as_written(&place.real);
        }
        if !is_needed {
            return Ok(format!(
                "{path} already has this content. Nothing more to do.{remark}"
            ));
        }
        let verb = if before.is_some() {
            "Changed"
        } else {
            "Created"
        };
        if document.is_some() {
            return Ok(format!("Done. {verb} {path}.{remark}"));
        }
        if text.trim().is_empty() {
            // Told "Done", a small model reports success with nothing written.
            let advice = "If it should hold something, write it again with the whole text.";
            return Ok(format!("{verb} {path}, but it is empty. {advice}"));
        }
        let lines = count(text.lines().count(), "line");
        Ok(format!(
            "Done. {verb} {path}, which now has {lines}.{remark}"
        ))
    }
}

fn cannot_write(path: &str) -> String {
    let problem =
        format!("not run. `{path}` names a format that is not text, and no program would open it.");
    let text_formats = "a text format such as .md, .csv, .html or .svg, and tell the user";
    match form::extension_of(Path::new(path)).as_str() {
        _ if converter::is_set() => {
            format!("{problem} Write a .docx, an .xlsx, or {text_formats}.")
        }
        "docx" | "xlsx" => {
            format!("{problem} This stage can't write it; {WHICH_STAGE_CAN}. Write {text_formats}.")
        }
        _ => format!("{problem} Write {text_formats}."),
    }
}

/// Fails if to replace the whole file would lose text that the model has not seen. `other_way` ends the
/// advice.
fn check_nothing_is_lost(knowledge: Knowledge, path: &str, other_way: &str) -> Result<()> {
    let problem = match knowledge {
        Knowledge::Stale => "may have changed since you saw it, and the change",
        Knowledge::Part => "has more than the part that you have seen, and the rest",
        Knowledge::Unread | Knowledge::Whole => return Ok(()),
    };
    bail!("not run. `{path}` {problem} would be lost. Read it again, to its end{other_way}.")
}

/// The hunks of `diff`, for the model. Secrets are hidden before the cut, which could split one.
fn changed_lines(diff: &str) -> String {
    match diff.split_once('\n') {
        Some((_, hunks)) if !hunks.is_empty() => {
            format!(
                "\n{}",
                clip(redact_result(hunks).trim_end(), MAX_SHOWN_BYTES)
            )
        }
        _ => String::new(),
    }
}

fn write(workspace: &Workspace, place: &Place, before: Option<&[u8]>, after: &[u8]) -> Result<()> {
    let root = workspace.root();
    let name = place.real.file_name().unwrap_or_default();
    let folder = open::folder(root, place.real.parent().unwrap_or(root), true)?;
    match before {
        None => Ok(save::create(&folder, &place.real, after)?),
        Some(before) => {
            let file = place.protected.open(&folder, name, true)?;
            Ok(save::replace(&folder, &place.real, &file, before, after)?)
        }
    }
}
