//! A request that uploads a file, in the form that a browser would use.
//!
//! reqwest can do this too, but only with a feature that every stage would then have to build.

use crate::file::media_type;
use reqwest::RequestBuilder;
use ring::digest::{SHA256, digest};
use std::time::Duration;

/// For a request that carries a file, in either direction.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub struct Upload<'a> {
    /// The name of the form's field.
    pub field: &'a str,
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// `fields` are the form's other names and values.
pub fn with_file(
    request: RequestBuilder,
    fields: &[(&str, &str)],
    upload: Upload,
) -> RequestBuilder {
    // The boundary must not occur in the file, and no file holds its own hash.
    let hash = digest(&SHA256, upload.bytes);
    let boundary: String = hash.as_ref()[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let start = format!("--{boundary}\r\nContent-Disposition: form-data");

    let mut head = String::new();
    for (name, value) in fields {
        head += &format!("{start}; name=\"{name}\"\r\n\r\n{value}\r\n");
    }
    let name = upload
        .name
        .replace(|c: char| c.is_control() || c == '"' || c == '\\', "_");
    head += &format!(
        "{start}; name=\"{}\"; filename=\"{name}\"\r\n",
        upload.field
    );
    head += &format!("Content-Type: {}\r\n\r\n", media_type(&name));
    let tail = format!("\r\n--{boundary}--\r\n");

    request
        .header(
            "content-type",
            format!("multipart/form-data; boundary={boundary}"),
        )
        .body([head.as_bytes(), upload.bytes, tail.as_bytes()].concat())
        .timeout(PATIENCE)
}
