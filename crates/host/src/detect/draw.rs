//! Boxes and their captions, on a copy of the picture.

use std::convert::Infallible;
use std::io::{self, Cursor};
use std::path::Path;

use embedded_graphics::mono_font::MonoTextStyleBuilder;
use embedded_graphics::mono_font::iso_8859_1::FONT_7X13_BOLD;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Baseline, Text};
use image::{ImageFormat, Rgb, RgbImage};

use super::detector::Object;
use crate::error::{Error, Result};
use crate::files::{OutputFile, Picture};

/// One for each class in turn. Black text shows on all of them.
const COLOURS: [Rgb888; 6] = [
    Rgb888::new(255, 196, 0),
    Rgb888::new(64, 200, 255),
    Rgb888::new(96, 230, 96),
    Rgb888::new(255, 120, 200),
    Rgb888::new(255, 128, 64),
    Rgb888::new(190, 160, 255),
];

/// Writes the picture with its boxes, as the format that the path's ending names, or else as PNG.
/// The file still has to be committed.
///
/// # Errors
/// If the picture cannot be read again, or the file cannot be written.
pub fn draw(picture: &Picture, objects: &[Object], path: &Path) -> Result<OutputFile> {
    let mut pixels = picture.decode()?.into_rgb8();
    draw_on(&mut pixels, objects);
    let format = ImageFormat::from_path(path).ok().filter(ImageFormat::writing_enabled);
    if format.is_none() && path.extension().is_some() {
        return Err(Error::OutputExtension { path: path.into(), extension: "png" });
    }
    let mut bytes = Cursor::new(Vec::new());
    let encoded = pixels.write_to(&mut bytes, format.unwrap_or(ImageFormat::Png));
    encoded.map_err(|cause| Error::write(path, io::Error::other(cause)))?;
    let mut file = OutputFile::create(path)?;
    file.append(bytes.get_ref())?;
    Ok(file)
}

fn draw_on(pixels: &mut RgbImage, objects: &[Object]) {
    // Lines and letters grow with the picture, so that they show when it is fitted to a screen.
    let dot = pixels.width().max(pixels.height()).div_ceil(640);
    let mut canvas = Canvas { pixels, dot };
    // The best box is drawn last, on top.
    for object in objects.iter().rev() {
        let colour = COLOURS[object.class % COLOURS.len()];
        let dots = |pixels: f32| (pixels / dot as f32).round() as i32;
        let corner = Point::new(dots(object.left), dots(object.top));
        let outline = Rectangle::with_corners(
            corner,
            Point::new(dots(object.right) - 1, dots(object.bottom) - 1),
        );
        let Ok(()) = outline.into_styled(PrimitiveStyle::with_stroke(colour, 1)).draw(&mut canvas);

        let style = MonoTextStyleBuilder::new().font(&FONT_7X13_BOLD).text_color(Rgb888::BLACK);
        let has_room_above = corner.y >= FONT_7X13_BOLD.character_size.height as i32;
        let baseline = if has_room_above { Baseline::Bottom } else { Baseline::Top };
        let caption = object.caption();
        let text =
            Text::with_baseline(&caption, corner, style.background_color(colour).build(), baseline);
        let Ok(_) = text.draw(&mut canvas);
    }
}

/// A picture on which each point is a square of `dot` pixels a side.
struct Canvas<'a> {
    pixels: &'a mut RgbImage,
    dot: u32,
}

impl OriginDimensions for Canvas<'_> {
    fn size(&self) -> Size {
        Size::new(self.pixels.width().div_ceil(self.dot), self.pixels.height().div_ceil(self.dot))
    }
}

impl DrawTarget for Canvas<'_> {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        points: I,
    ) -> Result<(), Infallible> {
        let (bounds, dot) = (self.bounding_box(), self.dot);
        for Pixel(point, colour) in points.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            let (left, top) = (point.x as u32 * dot, point.y as u32 * dot);
            for (x, y) in (left..left + dot).flat_map(|x| (top..top + dot).map(move |y| (x, y))) {
                if let Some(pixel) = self.pixels.get_pixel_mut_checked(x, y) {
                    *pixel = Rgb([colour.r(), colour.g(), colour.b()]);
                }
            }
        }
        Ok(())
    }
}
