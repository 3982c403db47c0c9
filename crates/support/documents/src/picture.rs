//! A picture as a part of a message.

use crate::fingerprint::fingerprint;
use crate::worker;
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use common::{Kind, Part, Picture};
use image::ImageReader;
use std::io::Cursor;
use text::one_line;

/// Makes the part of a message that shows the picture in `bytes`. The model is told its `name`.
pub async fn prepare_picture(name: &str, bytes: Vec<u8>) -> Result<Part> {
    let name = one_line(name, 200);
    let picture = tasks::in_background(move |waiter| {
        let encoded = worker::run(worker::PICTURE, &bytes, &waiter)?;
        let reader = ImageReader::new(Cursor::new(&encoded)).with_guessed_format()?;
        let media_type = reader
            .format()
            .context("its format is not known")?
            .to_mime_type();
        let size = reader.into_dimensions()?;
        Ok(Picture::new(
            fingerprint(&encoded),
            media_type,
            size,
            BASE64_STANDARD.encode(&encoded),
        ))
    });
    let picture = picture
        .await
        .with_context(|| format!("cannot read `{name}`"))?;
    let text = format!("\n[Picture {name:?}, {}×{}]", picture.width, picture.height);
    Ok(Part::new(Kind::Picture(picture), text))
}

/// The same for a picture that has come as base64.
pub async fn prepare_encoded_picture(name: &str, base64: &str) -> Result<Part> {
    let bytes = BASE64_STANDARD
        .decode(base64.trim())
        .context("it is not valid base64")?;
    prepare_picture(name, bytes).await
}

/// The usual extension for these bytes, if they are a picture. Chat apps give a photo no name.
pub fn picture_extension(bytes: &[u8]) -> Option<&'static str> {
    image::guess_format(bytes)
        .ok()?
        .extensions_str()
        .first()
        .copied()
}
