//! Turns text, and a person's words, into what FTS5 can index and match.
//!
//! FTS5 finds words between spaces, and Chinese has none. So each Chinese character is indexed as
//! a word of its own and searched for as a phrase. Signs are treated alike, which lets `C++` differ
//! from `C`. The index must be declared with
//! `tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* P* S*'"`.

use anyhow::Result;

/// Ends a word for FTS5, and is taken out again before anyone reads the text.
const GAP: char = '\x1f';
/// Of a longer query, only the start is used.
const MAX_QUERY_CHARS: usize = 400;
/// Of a longer text, only the two ends are indexed. Ctrl-C has to wait for the index.
const MAX_INDEXED_BYTES: usize = 256 * 1024;
const COMMON_WORDS: &str = "a about an and are as at be by can did do does for from had has have \
    how i in is it me my of on or our please s so that the this to was we were what when where \
    which who why will with you your";
const COMMON_CHARACTERS: &str = "的了是我你他她们吗呢吧什么这那";
const ENDINGS: [&str; 8] = ["ments", "ment", "ing", "ies", "ed", "es", "s", "y"];
const MIN_STEM: usize = 3;

/// `text` as it goes into the index.
pub fn indexed(text: &str) -> String {
    let text = text::clip(text, MAX_INDEXED_BYTES);
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars().map(narrow) {
        match c {
            _ if is_letter(c) || c.is_whitespace() => spaced.push(c),
            '\0' => spaced.push(' '),
            _ => spaced.extend([GAP, c, GAP]),
        }
    }
    spaced
}

/// Text from the index, such as a snippet, as people read it.
pub fn readable(text: &str) -> String {
    text.replace(GAP, "")
}

/// Calls `matching` with ever looser FTS5 queries for `words`, until it has found `limit` rows.
/// Nothing in `words` is ever read as FTS5 syntax.
pub fn find<T>(
    words: &str,
    limit: usize,
    matching: impl Fn(&str) -> Result<Vec<(i64, T)>>,
) -> Result<Vec<T>> {
    let mut found: Vec<(i64, T)> = Vec::new();
    let mut run = |query: &String, wanted: usize| -> Result<()> {
        if !query.is_empty() && found.len() < wanted {
            let mut rows = matching(query)?;
            rows.retain(|(id, _)| found.iter().all(|(seen, _)| seen != id));
            found.extend(rows);
        }
        Ok(())
    };
    let words: String = words
        .trim()
        .chars()
        .take(MAX_QUERY_CHARS)
        .map(narrow)
        .collect();
    let exact: Vec<String> = words.split_whitespace().map(quote).collect();
    let loose = terms(&words, 2);
    let mut queries = vec![exact.join(" AND "), loose.join(" AND "), loose.join(" OR ")];
    queries.dedup();
    queries.iter().try_for_each(|query| run(query, limit))?;
    // Lone Chinese characters match too much, so they are the last resort.
    run(&terms(&words, 1).join(" OR "), 1)?;
    Ok(found.into_iter().take(limit).map(|(_, row)| row).collect())
}

/// The words that tell one text from another, with Chinese in overlapping runs of `size`.
fn terms(words: &str, size: usize) -> Vec<String> {
    let words = words
        .to_lowercase()
        .replace(|c| COMMON_CHARACTERS.contains(c), " ");
    let chars: Vec<char> = words.chars().collect();
    let kind = |c: &char| (is_letter(*c), is_unspaced(*c));
    let mut terms = Vec::new();
    for run in chars.chunk_by(|a, b| kind(a) == kind(b)) {
        let word = String::from_iter(run);
        if is_unspaced(run[0]) {
            terms.extend(
                run.windows(size.min(run.len()))
                    .map(|it| quote(&String::from_iter(it))),
            );
        } else if is_letter(run[0]) && !COMMON_WORDS.split(' ').any(|common| common == word) {
            terms.push(quote(stem(&word)) + if run.len() >= MIN_STEM { "*" } else { "" });
        }
    }
    terms
}

/// Roughly what an English word's forms all begin with. FTS5's own stemmer is no help: it finds
/// "deployed" for "deploy", but not "deployment".
fn stem(word: &str) -> &str {
    let mut stems = ENDINGS
        .iter()
        .filter_map(|ending| word.strip_suffix(ending));
    let Some(stem) = stems.find(|stem| stem.len() >= MIN_STEM) else {
        return word;
    };
    match stem.as_bytes() {
        [_, _, .., a @ b'a'..=b'z', b] if a == b => &stem[..stem.len() - 1], // running
        _ => stem,
    }
}

fn quote(term: &str) -> String {
    format!("\"{}\"", indexed(term).replace('"', "\"\""))
}

/// Of a script that puts spaces between its words.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c) || ('\u{300}'..='\u{36f}').contains(&c)
}

/// Thai, Japanese, Chinese, and Korean, whose endings are joined to the word.
fn is_unspaced(c: char) -> bool {
    matches!(c as u32, 0xe00..=0xe7f | 0x3040..=0x9fff | 0xac00..=0xd7af | 0xf900..=0xfaff | 0x20000..=0x3ffff)
}

/// Chinese keyboards can type full-width letters and digits.
fn narrow(c: char) -> char {
    if c.is_alphanumeric() {
        text::narrow(c)
    } else {
        c
    }
}
