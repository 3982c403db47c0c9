//! Git compares the files with its index. To a confined git, each hidden file looks changed and each
//! file that is out of sight looks deleted, and `git diff` would print what all of them held. So it gets
//! a copy of the index in which those are marked as `git update-index --assume-unchanged` marks them.
//!
//! The format is in git's `gitformat-index`. Git checks the final hash only in `git fsck`.

const HEADER_BYTES: usize = 12;
/// Each entry begins with the file's times, numbers, mode and size.
const STAT_BYTES: usize = 40;
const MODIFIED_AT: usize = 8;
const SIZE_AT: usize = 36;
/// These two are bits in the first byte of an entry's flags.
const ASSUME_UNCHANGED: u8 = 0x80;
const HAS_MORE_FLAGS: u8 = 0x40;

/// Marks the entries whose paths are `wanted`, and says how many. `None` if `index` is malformed.
/// `written` is when its file was, in seconds since 1970.
pub fn mark(
    index: &mut [u8],
    written: u32,
    hash_bytes: usize,
    wanted: impl Fn(&[u8]) -> bool,
) -> Option<usize> {
    let version =
        number_at(index, 4).filter(|it| index.starts_with(b"DIRC") && (2..=4).contains(it))?;
    let entries = number_at(index, 8)?;
    let mut path = Vec::new();
    let mut start = HEADER_BYTES;
    let mut marked = 0;
    for _ in 0..entries {
        let flags = start + STAT_BYTES + hash_bytes;
        let mut at = flags
            + if index.get(flags)? & HAS_MORE_FLAGS == 0 {
                2
            } else {
                4
            };
        // Version 4 gives only the end of a path, after how much to drop from the one before.
        let dropped = if version == 4 {
            read_number(index, &mut at)?
        } else {
            path.len()
        };
        path.truncate(path.len().checked_sub(dropped)?);
        let length = index.get(at..)?.iter().position(|byte| *byte == 0)?;
        path.extend(&index[at..at + length]);
        if wanted(&path) {
            index[flags] |= ASSUME_UNCHANGED;
            marked += 1;
        }
        // Git distrusts the entry of a file that is as new as the index. Our copy is newer than both,
        // so we do as git does when it writes one: a size of zero makes it compare the content.
        if number_at(index, start + MODIFIED_AT)? >= written {
            index[start + SIZE_AT..start + STAT_BYTES].fill(0);
        }
        let size = at + length + 1 - start;
        start += if version == 4 {
            size
        } else {
            size.next_multiple_of(8)
        };
    }
    Some(marked)
}

fn number_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(bytes.get(at..at + 4)?.try_into().ok()?))
}

/// Seven bits to a byte. The eighth says that another byte follows, and adds one.
fn read_number(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        number = number.checked_add(usize::from(byte & 0x7f))?;
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(128)?;
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn only_marks_are_ever_added(version in 2..=4_u8, entries in 0..4_u8, rest: Vec<u8>) {
        let before = [b"DIRC", &[0, 0, 0, version][..], &[0, 0, 0, entries], &rest].concat();
        let mut after = before.clone();
        _ = mark(&mut after, u32::MAX, 20, |_| true);
        let is_kept = |(old, new): (&u8, &u8)| old == new || old | ASSUME_UNCHANGED == *new;
        proptest::prop_assert!(before.iter().zip(&after).all(is_kept));
    }
}
