//! Guesses how many tokens a text is, with no tokeniser.

/// Four letters make about one token, but so do two digits or signs, or one Chinese character.
pub fn estimate_tokens(text: &str) -> usize {
    text.bytes()
        .map(|byte| usize::from(QUARTERS[usize::from(byte)]))
        .sum::<usize>()
        .div_ceil(4)
}

/// Quarters of a token, by byte. A table, because every step measures the whole history.
static QUARTERS: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b' ' => 1,
            0..=0x7f => 2,
            0x80..=0xbf => 0, // counted with the first byte of its character
            0xc0..=0xdf => 2,
            _ => 4,
        };
        byte += 1;
    }
    table
};
