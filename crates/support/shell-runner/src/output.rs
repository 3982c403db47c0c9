//! What a command prints. It is decoded and cleared of keys before it is cut, so that a cut can
//! split neither a character nor a key.

use encoding_rs::{Decoder, Encoding, UTF_8};
use text::redaction::Redactor;
use text::{PAGE_BYTES, SAMPLE_BYTES, encoding_of};

/// The rest of a page is for the note between the two ends.
const END_BYTES: usize = PAGE_BYTES / 2 - 128;

/// The start and the end of any amount of output: the first error, and the summary.
#[derive(Default)]
pub struct Output {
    /// From the first byte that is not ASCII, until there is enough to tell the encoding by.
    undecided: Vec<u8>,
    decoder: Option<Decoder>,
    redactor: Redactor,
    head: String,
    tail: String,
    bytes_left_out: usize,
    lines_left_out: usize,
}

impl Output {
    pub fn push(&mut self, mut bytes: &[u8]) {
        if self.decoder.is_some() {
            return self.decode(bytes, false);
        }
        if self.undecided.is_empty() {
            let ascii;
            (ascii, bytes) = bytes.split_at(Encoding::ascii_valid_up_to(bytes));
            let text = self.redactor.push(&String::from_utf8_lossy(ascii));
            self.keep(&text);
        }
        self.undecided.extend(bytes);
        if self.undecided.len() >= SAMPLE_BYTES {
            self.decode(&[], false);
        }
    }

    /// The newest part, for someone who is watching.
    pub fn latest(&self) -> String {
        let older = if self.bytes_left_out == 0 {
            &self.head
        } else {
            ""
        };
        let newer = encoding_of(&self.undecided)
            .unwrap_or(UTF_8)
            .decode(&self.undecided)
            .0;
        let text = [older, &self.tail, &newer].concat();
        let text = text::redaction::redact(&text);
        text[text.ceil_char_boundary(text.len().saturating_sub(END_BYTES))..].to_owned()
    }

    /// All that was kept, and has not been taken. Call it once the output has ended.
    pub fn finish(&mut self) -> String {
        self.decode(&[], true);
        self.decoder = None; // it would panic if it were used again
        let held = self.redactor.finish();
        self.keep(&held);
        self.take_kept()
    }

    /// All that was kept since the last call, of a command that may print more.
    pub fn take_new(&mut self) -> String {
        if !self.undecided.is_empty() {
            self.decode(&[], false);
        }
        self.take_kept()
    }

    fn take_kept(&mut self) -> String {
        let Self {
            head,
            tail,
            bytes_left_out,
            lines_left_out,
            ..
        } = &*self;
        let text = match bytes_left_out {
            0 => [head.as_str(), tail].concat(),
            _ => {
                let first = head.matches('\n').count() + 1;
                let last = first + lines_left_out;
                format!(
                    "{head}\n[{bytes_left_out} bytes left out, in lines {first}-{last}. To see \
                     them, pipe the command to grep or head, or send its output to a file and read \
                     that]\n{tail}"
                )
            }
        };
        self.head.clear();
        self.tail.clear();
        self.bytes_left_out = 0;
        self.lines_left_out = 0;
        text.replace("\r\n", "\n")
    }

    fn decode(&mut self, bytes: &[u8], is_last: bool) {
        let undecided = std::mem::take(&mut self.undecided);
        let decoder = (self.decoder)
            .get_or_insert_with(|| encoding_of(&undecided).unwrap_or(UTF_8).new_decoder());
        let bytes = [&undecided, bytes].concat();
        let mut text = String::with_capacity(bytes.len() * 3 + 16); // always enough
        _ = decoder.decode_to_string(&bytes, &mut text, is_last);
        let text = self.redactor.push(&text);
        self.keep(&text);
    }

    fn keep(&mut self, text: &str) {
        let room = if self.tail.is_empty() {
            END_BYTES - self.head.len()
        } else {
            0
        };
        let (head, rest) = text.split_at(text.floor_char_boundary(room));
        self.head += head;
        self.tail += rest;
        let excess = self
            .tail
            .ceil_char_boundary(self.tail.len().saturating_sub(END_BYTES));
        self.bytes_left_out += excess;
        self.lines_left_out += self.tail[..excess].matches('\n').count();
        self.tail.drain(..excess);
    }
}
