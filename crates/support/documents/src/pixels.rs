//! A picture made ready for a model. This runs in the worker.
//!
//! It is decoded and encoded again, so only its pixels are left. A photo's metadata says where it was
//! taken, and the provider has no need of that.

use anyhow::{Context, Result, anyhow, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage};
use std::io::Cursor;

/// Providers scale down anything larger, after it has been sent.
const MAX_SIDE: u32 = 1568;
const MAX_MEGAPIXELS: u64 = 64;
/// A PNG keeps a screenshot's text sharp. If it is larger than this, it is really a photo.
const MAX_PNG_BYTES: usize = 750_000;
const JPEG_QUALITY: u8 = 85;
const DAMAGED: &str = "it is damaged, or is not a PNG, JPEG, GIF, WebP or BMP picture. Ask the user to save it as one of those";

/// Returns a PNG or a JPEG.
pub fn convert(bytes: &[u8]) -> Result<Vec<u8>> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let is_photo = reader.format() == Some(ImageFormat::Jpeg);
    let mut decoder = reader.into_decoder().map_err(|error| match error {
        image::ImageError::Limits(_) => anyhow!(too_large()),
        _ => anyhow!(DAMAGED),
    })?;
    let (width, height) = decoder.dimensions();
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_MEGAPIXELS * 1_000_000,
        too_large()
    );
    // A phone stores its photos as the sensor lay, with a note on how to turn them.
    let orientation = decoder.orientation();

    let mut picture = DynamicImage::from_decoder(decoder).context(DAMAGED)?;
    if width.max(height) > MAX_SIDE {
        picture = picture.thumbnail(MAX_SIDE, MAX_SIDE);
    }
    if let Ok(orientation) = orientation {
        picture.apply_orientation(orientation);
    }
    let pixels = without_transparency(picture);

    let mut encoded = Vec::new();
    if !is_photo {
        pixels.write_to(&mut Cursor::new(&mut encoded), ImageFormat::Png)?;
    }
    if is_photo || encoded.len() > MAX_PNG_BYTES {
        encoded.clear();
        JpegEncoder::new_with_quality(&mut encoded, JPEG_QUALITY).encode_image(&pixels)?;
    }
    Ok(encoded)
}

fn too_large() -> String {
    format!(
        "it has more than {MAX_MEGAPIXELS} million pixels, which is the limit. Ask the user for a smaller copy"
    )
}

/// Puts white behind the picture. Many servers use black, on which black text can't be seen.
fn without_transparency(picture: DynamicImage) -> RgbImage {
    if !picture.has_alpha() {
        return picture.into_rgb8();
    }
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|colour| (colour * alpha / 255 + 255 - alpha) as u8))
    })
}
