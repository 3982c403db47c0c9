//! Replaces text in a file's bytes. The match is made on the text as it was shown (decoded, with
//! `\n` line ends) and then traced back to the bytes, so that nothing around it is re-encoded.

use crate::form::encode;
use crate::{MAX_EDIT_BYTES, nearest};
use anyhow::{Context, Result, bail, ensure};
use encoding_rs::Encoding;
use text::{encoding_of, line_end_to_replace};

pub fn replace(bytes: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>> {
    let encoding = encoding_of(bytes).context("it is a binary file.")?;
    let (bom, body) = bytes.split_at(Encoding::for_bom(bytes).map_or(0, |(_, length)| length));
    let text = encoding.decode_without_bom_handling(body).0;
    let old = old.replace("\r\n", "\n");
    let new = new.replace("\r\n", "\n");
    ensure!(!old.is_empty(), "`old` is empty. Give the text to replace.");
    ensure!(old != new, "`old` and `new` are the same.");
    let places = find(&text.replace(line_end_to_replace(&text), "\n"), &old, all)?;
    let growth = places
        .len()
        .saturating_mul(new.len().saturating_sub(old.len()));
    ensure!(
        growth as u64 <= MAX_EDIT_BYTES,
        "that would add over 10 MiB, the limit for a change."
    );

    // What `old` and `new` share at either end is only context, and keeps its own bytes.
    let prefix = shared_bytes(old.chars(), new.chars());
    let suffix = shared_bytes(old[prefix..].chars().rev(), new[prefix..].chars().rev());
    let cuts = with_returns(
        &text,
        places
            .iter()
            .flat_map(|at| [at + prefix, at + old.len() - suffix]),
    );
    let inserted = new[prefix..new.len() - suffix].replace('\n', line_end_near(&text, cuts[0]));

    let edited = splice(
        body,
        &byte_offsets(body, encoding, &cuts),
        &encode(&inserted, encoding)?,
    );
    let expected = splice(text.as_bytes(), &cuts, inserted.as_bytes());
    let exact = encoding.decode_without_bom_handling(&edited).0.as_bytes() == expected;
    ensure!(
        exact,
        "the text there is not valid {}. Ask the user to repair it.",
        encoding.name()
    );
    Ok([bom, &edited].concat())
}

fn find(text: &str, old: &str, all: bool) -> Result<Vec<usize>> {
    const MAX_PLACES: usize = 100_000;
    let line_of = |at: usize| text[..at].matches('\n').count() + 1;
    let places: Vec<usize> = text
        .match_indices(old)
        .map(|(at, _)| at)
        .take(MAX_PLACES + 1)
        .collect();
    match (places.first(), text.rfind(old)) {
        (Some(&first), Some(last)) if first != last && !all => bail!(
            "`old` is there more than once (lines {} and {}). Add the text around the one you \
             mean, or set `all` to true.",
            line_of(first),
            line_of(last)
        ),
        (None, _) => bail!("`old` is not there. {}", nearest::advice(text, old)),
        _ if places.len() > MAX_PLACES => {
            bail!("`old` is there over 100,000 times, which is the limit.")
        }
        _ => Ok(places),
    }
}

/// `bytes` with `inserted` in place of what lies between each pair of `cuts`.
fn splice(bytes: &[u8], cuts: &[usize], inserted: &[u8]) -> Vec<u8> {
    let mut spliced = Vec::with_capacity(bytes.len());
    let mut from = 0;
    for pair in cuts.chunks(2) {
        spliced.extend_from_slice(&bytes[from..pair[0].max(from)]);
        spliced.extend_from_slice(inserted);
        from = pair[1];
    }
    spliced.extend_from_slice(&bytes[from..]);
    spliced
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b)
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum()
}

/// Rising offsets in the text as shown, as offsets in the text with its `\r`s.
fn with_returns(text: &str, offsets: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut returns = text.match_indices("\r\n").peekable();
    let mut passed = 0;
    let shift = |offset| {
        while returns.next_if(|(at, _)| *at < offset + passed).is_some() {
            passed += 1;
        }
        offset + passed
    };
    offsets.map(shift).collect()
}

fn line_end_near(text: &str, at: usize) -> &'static str {
    if line_end_to_replace(text) == "\r" {
        return "\r";
    }
    let newline = text[at..]
        .find('\n')
        .map(|ahead| at + ahead)
        .or_else(|| text.rfind('\n'));
    if newline.is_some_and(|newline| text[..newline].ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}

/// For each of the rising `offsets` in the text, how many of `bytes` decode to what precedes it.
fn byte_offsets(bytes: &[u8], encoding: &'static Encoding, offsets: &[usize]) -> Vec<usize> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut read = 0;
    let mut decoded = 0;
    let mut output = [0; 4096];
    let advance = |&offset: &usize| {
        while decoded < offset && read < bytes.len() {
            // A byte decodes to three at most, so a stride of this length cannot overshoot.
            let stride = ((offset - decoded) / 8)
                .clamp(1, 1024)
                .min(bytes.len() - read);
            let (_, consumed, written, _) =
                decoder.decode_to_utf8(&bytes[read..read + stride], &mut output, false);
            (read, decoded) = (read + consumed, decoded + written);
        }
        // A damaged character is noticed only at the byte after it, which is then decoded too.
        if decoded > offset { read - 1 } else { read }
    };
    offsets.iter().map(advance).collect()
}
