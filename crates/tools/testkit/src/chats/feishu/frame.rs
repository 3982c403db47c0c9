//! Feishu's frames, in Protocol Buffers. This shares nothing with the client's code for them, so
//! the two cannot agree on a mistake.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// Fields 1 to 4: `SeqID`, `LogID`, `service` and `method`.
    pub numbers: [u64; 4],
    pub headers: Vec<(String, String)>,
    pub payload: Vec<u8>,
    pub log_id_new: Vec<u8>,
}

enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

impl Frame {
    pub fn header(&self, key: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(it, _)| it == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn write(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (tag, number) in (1..).zip(self.numbers) {
            write_number(&mut bytes, tag << 3);
            write_number(&mut bytes, number);
        }
        for (key, value) in &self.headers {
            let mut header = Vec::new();
            write_bytes(&mut header, 1, key.as_bytes());
            write_bytes(&mut header, 2, value.as_bytes());
            write_bytes(&mut bytes, 5, &header);
        }
        for (tag, field) in [(8, &self.payload), (9, &self.log_id_new)] {
            if !field.is_empty() {
                write_bytes(&mut bytes, tag, field);
            }
        }
        bytes
    }

    /// `None` if it is damaged, or lacks a required field.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut frame = Self::default();
        let mut numbers = [None; 4];
        for field in read_fields(bytes)? {
            match field {
                (tag @ 1..=4, Field::Number(number)) => numbers[tag as usize - 1] = Some(number),
                (5, Field::Bytes(header)) => frame.headers.push(read_header(header)?),
                (6 | 7, Field::Bytes(_)) => {}
                (8, Field::Bytes(payload)) => frame.payload = payload.into(),
                (9, Field::Bytes(id)) => frame.log_id_new = id.into(),
                _ => return None,
            }
        }
        frame.numbers = [numbers[0]?, numbers[1]?, numbers[2]?, numbers[3]?];
        Some(frame)
    }
}

fn read_header(bytes: &[u8]) -> Option<(String, String)> {
    let [(1, Field::Bytes(key)), (2, Field::Bytes(value))] = read_fields(bytes)?[..] else {
        return None;
    };
    Some((
        str::from_utf8(key).ok()?.into(),
        str::from_utf8(value).ok()?.into(),
    ))
}

/// Each field starts with its tag and its kind: 0 for a number, and 2 for a length and then bytes.
fn read_fields(mut bytes: &[u8]) -> Option<Vec<(u64, Field<'_>)>> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let start = read_number(&mut bytes)?;
        let number = read_number(&mut bytes)?;
        let field = match start & 7 {
            0 => Field::Number(number),
            2 => Field::Bytes(bytes.split_off(..number as usize)?),
            _ => return None,
        };
        fields.push((start >> 3, field));
    }
    Some(fields)
}

/// Seven bits to a byte, the lowest first. A byte's top bit says that more follow.
fn read_number(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| *byte < 128)? + 1;
    let digits = bytes.split_off(..length)?;
    Some(
        digits
            .iter()
            .rev()
            .fold(0, |number, byte| number << 7 | u64::from(byte & 127)),
    )
}

fn write_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 128 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn write_bytes(bytes: &mut Vec<u8>, tag: u64, field: &[u8]) {
    write_number(bytes, tag << 3 | 2);
    write_number(bytes, field.len() as u64);
    bytes.extend(field);
}
