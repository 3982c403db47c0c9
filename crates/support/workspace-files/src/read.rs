//! Reads a file a page at a time. One that is too large to change is never held whole.

use crate::converter::{self, why_unreadable};
use crate::seen::Knowledge;
use crate::workspace::Place;
use crate::{MAX_EDIT_BYTES, Workspace, form};
use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use tasks::{Waiter, in_background};
use text::{PAGE_BYTES, decode, encoding_of, line_end_to_replace};

const BLOCK_BYTES: u64 = 64 * 1024;

/// Which part of a file to read. Lines and columns count from 1; columns are in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Page {
    pub offset: Option<usize>,
    pub limit: Option<usize>,
    pub column: Option<usize>,
}

/// A page with its note, and which bytes of the file's text it holds.
struct Shown {
    text: String,
    bytes: Range<usize>,
}

/// A file that has been looked for, and not yet read.
pub struct Reading {
    workspace: Workspace,
    path: String,
    /// Or why it can't be read.
    place: Result<Place>,
}

enum Content {
    Text(String),
    /// With its size in bytes.
    Binary(u64),
}

impl Workspace {
    /// The first step of a read that may be of a secret, by one who can ask a person in between.
    pub async fn prepare_read(&self, path: &str) -> Reading {
        let workspace = self.share();
        let wanted = path.to_owned();
        let place = in_background(move |_| workspace.place_to_read(&wanted)).await;
        Reading {
            workspace: self.share(),
            path: path.to_owned(),
            place,
        }
    }

    /// Both steps at once. It refuses a secret, and a file that is not text.
    pub async fn read_file(&self, path: &str, page: Page) -> Result<String> {
        let workspace = self.share();
        let path = path.to_owned();
        in_background(move |waiter| {
            let place = workspace.place_to_read(&path)?.unless_secret(&path)?;
            match workspace.read(&place, &path, page, &waiter)? {
                Content::Text(text) => Ok(text),
                Content::Binary(size) => {
                    bail!("{}.", why_unreadable(&path, size))
                }
            }
        })
        .await
    }

    fn read(&self, place: &Place, path: &str, page: Page, waiter: &Waiter) -> Result<Content> {
        ensure!(
            !place.real.is_dir(),
            "`{path}` is a folder. List it, then read a file in it."
        );
        let file = self
            .open_file(place)
            .with_context(|| format!("cannot read `{path}`"))?;
        if let Some(converter) = converter::reader_of(&place.real) {
            let text = converter::whole_file(file)
                .and_then(|bytes| converter.read(&place.real, &bytes, waiter));
            let text = text.with_context(|| format!("cannot read `{path}`"))?;
            return self.show_page(place, &text, page, waiter);
        }
        let size = file.metadata()?.len();
        // A PDF may begin as text, but its words are compressed.
        if form::extension_of(&place.real) == "pdf" {
            return Ok(Content::Binary(size));
        }
        if size > MAX_EDIT_BYTES {
            let Some(text) = open_text(file)? else {
                return Ok(Content::Binary(size));
            };
            return Ok(Content::Text(read_page(text, None, page, waiter)?.text));
        }
        let mut bytes = Vec::new();
        file.take(MAX_EDIT_BYTES).read_to_end(&mut bytes)?;
        let text = decode(&bytes);
        if encoding_of(&bytes).is_none() {
            self.seen.note(&place.real, Some(&text), Knowledge::Unread);
            return Ok(Content::Binary(size));
        }
        self.show_page(place, &text, page, waiter)
    }

    fn show_page(&self, place: &Place, text: &str, page: Page, waiter: &Waiter) -> Result<Content> {
        let shown = read_page(text.as_bytes(), Some(text.lines().count()), page, waiter)?;
        self.seen.note_page(&place.real, text, shown.bytes);
        Ok(Content::Text(shown.text))
    }
}

impl Reading {
    /// Whether the file is in a secret place.
    pub fn is_secret(&self) -> bool {
        self.place.as_ref().is_ok_and(|place| place.is_secret)
    }

    /// Where the file really is, from the workspace. Fails if it can't be read.
    pub fn real_path(&self) -> Result<String> {
        match &self.place {
            Ok(place) => Ok(self.workspace.display(&place.real)),
            Err(error) => bail!("{error:#}"),
        }
    }

    /// Makes the read fail if the file may hold secrets. It is for those who have no way to ask.
    pub fn unless_secret(self) -> Self {
        let place = self.place.and_then(|place| place.unless_secret(&self.path));
        Self { place, ..self }
    }

    /// The whole file, as it is on the disk.
    pub async fn bytes(self) -> Result<Vec<u8>> {
        let Self {
            workspace,
            path,
            place,
        } = self;
        let place = place?;
        ensure!(
            !place.real.is_dir(),
            "`{path}` is a folder. Give the path of a file."
        );
        let bytes = in_background(move |_| converter::whole_file(workspace.open_file(&place)?));
        bytes.await.with_context(|| format!("cannot read `{path}`"))
    }

    /// The file's text, with `\n` line ends and, when there is more, a note on how to go on.
    pub async fn read(self, page: Page) -> Result<String> {
        let Self {
            workspace,
            path,
            place,
        } = self;
        let place = place?;
        in_background(
            move |waiter| match workspace.read(&place, &path, page, &waiter)? {
                Content::Text(text) => {
                    if place.is_secret {
                        text::redaction::reveal(&text);
                    }
                    Ok(text)
                }
                Content::Binary(size) => Ok(format!("[{}]", why_unreadable(&path, size))),
            },
        )
        .await
    }
}

/// The file as UTF-8, or `None` if it is not text.
pub(crate) fn open_text(mut file: File) -> io::Result<Option<impl BufRead>> {
    let mut sample = Vec::new();
    (&file).take(BLOCK_BYTES).read_to_end(&mut sample)?;
    // Looks as far as an edit would for the first byte that tells, so that both see the same text.
    for _ in 0..MAX_EDIT_BYTES / BLOCK_BYTES {
        if !sample.is_ascii() || sample.len() < BLOCK_BYTES as usize {
            break;
        }
        sample.truncate(BLOCK_BYTES as usize);
        if (&file).take(BLOCK_BYTES).read_to_end(&mut sample)? == 0 {
            break;
        }
    }
    (&file).take(BLOCK_BYTES).read_to_end(&mut sample)?;
    file.rewind()?;
    Ok(encoding_of(&sample).map(|encoding| {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.encoding(Some(encoding)).strip_bom(true).build(file);
        let has_returns = line_end_to_replace(&encoding.decode(&sample).0) == "\r";
        BufReader::new(Lines { text, has_returns })
    }))
}

/// Text in which `\n` ends the lines, even if the file `has_returns` in its place.
struct Lines<R> {
    text: R,
    has_returns: bool,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, block: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(block)?;
        if self.has_returns {
            block[..length]
                .iter_mut()
                .filter(|byte| **byte == b'\r')
                .for_each(|it| *it = b'\n');
        }
        Ok(length)
    }
}

/// `total` is the number of lines, if it is known.
fn read_page(
    mut text: impl BufRead,
    total: Option<usize>,
    page: Page,
    waiter: &Waiter,
) -> Result<Shown> {
    let first = page.offset.unwrap_or(1).max(1);
    let column = page.column.unwrap_or(1).max(1);
    let mut start = 0;
    for line in 1..first {
        waiter.check()?;
        start += text.skip_until(b'\n')?;
        if text.fill_buf()?.is_empty() {
            bail!("the file ends at line {line}. Use a smaller offset, or none.");
        }
    }
    start += io::copy(&mut (&mut text).take(column as u64 - 1), &mut io::sink())? as usize;
    let mut bytes = Vec::new();
    text.take(PAGE_BYTES as u64 + 4).read_to_end(&mut bytes)?;
    let ahead = String::from_utf8_lossy(&bytes);
    if ahead.is_empty() {
        let note = if column == 1 {
            "is empty"
        } else {
            "ends before that column"
        };
        return Ok(Shown {
            text: format!("[the file {note}]"),
            bytes: 0..0,
        });
    }

    let limit = page.limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let mut end = 0;
    let mut next = first;
    for line in ahead.split_inclusive('\n').take(limit) {
        if end + line.len() > PAGE_BYTES {
            break;
        }
        (end, next) = (end + line.len(), next + 1);
    }
    if end == 0 {
        let end = ahead.floor_char_boundary(PAGE_BYTES);
        let go_on = format!("offset={first} and column={}", column.saturating_add(end));
        let text = format!(
            "{}\n[Line {first} goes on. To see more, read with {go_on}]",
            &ahead[..end]
        );
        return Ok(Shown {
            text,
            bytes: start..start + end,
        });
    }
    let mut shown = ahead[..end].replace("\r\n", "\n");
    let of_total = total.map_or(String::new(), |total| format!(" of {total}"));
    let lines = format!("Lines {first}-{}{of_total} shown", next - 1);
    if end < ahead.len() {
        shown += &format!("[{lines}. To see more, read with offset={next}]");
    } else if first > 1 {
        let line_end = if shown.ends_with('\n') { "" } else { "\n" };
        shown += &format!("{line_end}[{lines}. The file ends here]");
    }
    Ok(Shown {
        text: shown,
        bytes: start..start + end,
    })
}
