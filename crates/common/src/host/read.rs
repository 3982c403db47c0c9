//! Reads a file a page at a time, in flat memory whatever its size.

use super::change::MAX_EDIT_BYTES;
use super::{PAGE_BYTES, Waiter, Workspace, in_background};
use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

const BLOCK_BYTES: u64 = 64 * 1024;

/// Which part of a file to read. Lines and columns count from 1; columns are in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Page {
    pub offset: Option<usize>,
    pub limit: Option<usize>,
    pub column: Option<usize>,
}

impl Workspace {
    /// The file's text, with `\n` line ends and, when there is more, a note on how to go on.
    pub async fn read_file(&self, path: &str, page: Page) -> Result<String> {
        let (workspace, path) = (self.clone(), path.to_owned());
        in_background(move |waiter| {
            let real = workspace.resolve_existing(&path)?;
            ensure!(!real.is_dir(), "`{path}` is a folder. List it, then read a file in it.");
            ensure!(real.is_file(), "`{path}` is a device or a pipe, not a file.");
            match open_text(&real).with_context(|| format!("cannot read `{path}`"))? {
                Some(text) => read_page(text, page, &waiter),
                None => {
                    Ok(format!("[`{path}` is a binary file of {} bytes]", real.metadata()?.len()))
                }
            }
        })
        .await
    }
}

/// The file as UTF-8, or `None` if it is not text.
pub(super) fn open_text(path: &Path) -> io::Result<Option<impl BufRead + use<>>> {
    let mut file = File::open(path)?;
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
    Ok(crate::text::encoding_of(&sample).map(|encoding| {
        let mut decoder = DecodeReaderBytesBuilder::new();
        BufReader::new(decoder.encoding(Some(encoding)).strip_bom(true).build(file))
    }))
}

fn read_page(mut text: impl BufRead, page: Page, waiter: &Waiter) -> Result<String> {
    let (first, column) = (page.offset.unwrap_or(1).max(1), page.column.unwrap_or(1).max(1));
    for line in 1..first {
        waiter.check()?;
        text.skip_until(b'\n')?;
        if text.fill_buf()?.is_empty() {
            bail!("the file ends at line {line}. Use a smaller offset, or none.");
        }
    }
    io::copy(&mut (&mut text).take(column as u64 - 1), &mut io::sink())?;
    let mut bytes = Vec::new();
    text.take(PAGE_BYTES as u64 + 4).read_to_end(&mut bytes)?;
    let ahead = String::from_utf8_lossy(&bytes);
    if ahead.is_empty() {
        return Ok(if column == 1 {
            "[the file is empty]"
        } else {
            "[the file ends before that column]"
        }
        .into());
    }

    let limit = page.limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let (mut end, mut next) = (0, first);
    for line in ahead.split_inclusive('\n').take(limit) {
        if end + line.len() > PAGE_BYTES {
            break;
        }
        (end, next) = (end + line.len(), next + 1);
    }
    if end == 0 {
        let end = ahead.floor_char_boundary(PAGE_BYTES);
        let go_on = format!("offset={first} and column={}", column.saturating_add(end));
        return Ok(format!(
            "{}\n[Line {first} goes on. To see more, read with {go_on}]",
            &ahead[..end]
        ));
    }
    let mut shown = ahead[..end].replace("\r\n", "\n");
    if end < ahead.len() {
        shown +=
            &format!("[Lines {first}-{} shown. To see more, read with offset={next}]", next - 1);
    }
    Ok(shown)
}
