//! Pictures as input tensors.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use arenite_vision::{Channels, Framing, PixelFormat, Scaler, Size};
use image::codecs::{png::PngDecoder, webp::WebPDecoder};
use image::imageops::{self, FilterType};
use image::{
    DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader, Luma, Pixel, Rgb,
};

use super::conversion::Fit;
use super::format::Stream;
use crate::Port;
use crate::error::{Error, FileError, Result, refuse, require};

/// An input that takes one picture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PictureShape {
    pub(crate) size: Size,
    is_grey: bool,
    /// Its channels come first.
    is_planar: bool,
}

impl PictureShape {
    pub(crate) fn of(port: &Port) -> Result<Self, FileError> {
        let (height, width, channels, is_planar) = match port.shape[..] {
            [1, height, width, channels @ (1 | 3)] => (height, width, channels, false),
            [1, channels @ (1 | 3), height, width] => (height, width, channels, true),
            [1, height, width] | [height @ 2..=u64::MAX, width] => (height, width, 1, false),
            ref shape => {
                refuse!("the input's shape {shape:?} is not that of one picture; pass a .npy file")
            }
        };
        Ok(Self { size: size(width, height)?, is_grey: channels == 1, is_planar })
    }
}

fn size(width: u64, height: u64) -> Result<Size, FileError> {
    match (width.try_into(), height.try_into()) {
        (Ok(width @ 1..), Ok(height @ 1..)) => Ok(Size::new(width, height)),
        _ => refuse!("{width} × {height} is not 1 to 65,535 pixels a side; scale the picture"),
    }
}

/// A picture that has been an input, and can be decoded again to draw on.
#[derive(Clone, Debug)]
pub struct Picture {
    file: PictureFile,
    framing: Framing,
}

impl Picture {
    /// Where it lay in the input.
    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// Its pixels, upright.
    pub(crate) fn decode(&self) -> Result<DynamicImage> {
        self.file
            .contents()
            .and_then(|contents| decode(&contents))
            .map_err(|cause| Error::read(&self.file.path, cause))
    }
}

#[derive(Clone)]
pub(super) struct PictureFile {
    path: PathBuf,
    /// What a pipe held.
    piped: Option<Arc<[u8]>>,
}

impl PictureFile {
    pub(super) fn new(path: &Path, stream: Stream) -> Result<Self, FileError> {
        let mut piped = None;
        if matches!(stream, Stream::Pipe(_)) {
            stream.into_file()?.read_to_end(piped.insert(Vec::new()))?;
        }
        Ok(Self { path: path.into(), piped: piped.map(Arc::from) })
    }

    /// Gives `put` the samples of one input in order, from 0 to 255, and says how it made them.
    pub(super) fn read(
        &self,
        shape: PictureShape,
        fit: Fit,
        tell: &dyn Fn(&str),
        put: &mut dyn FnMut(f64) -> Result<(), FileError>,
    ) -> Result<(Picture, String), FileError> {
        let contents = self.contents()?;
        let picture = decode(&contents)?;
        let (found, wanted) = (size(picture.width().into(), picture.height().into())?, shape.size);
        let (framing, verb) = match fit {
            Fit::Stretch => (Framing::stretch(found, wanted), "stretched"),
            Fit::Letterbox => (Framing::letterbox(found, wanted), "letterboxed"),
            Fit::Crop => (Framing::crop(found, wanted), "cropped"),
        };
        let framing = framing.map_err(FileError::contents)?;

        let mut how = format!("{} × {},", found.width, found.height);
        if found != wanted {
            how += &format!(" {verb} to {} × {} (bilinear),", wanted.width, wanted.height);
        }
        how += if shape.is_grey { " grey" } else { " RGB" };
        how += if picture.has_alpha() { ", transparency ignored" } else { "" };
        if has_more_pictures(&contents) {
            tell("warning: it has several pages or frames, and only the first is read");
        }

        let colour = picture.color();
        let samples = match (colour.bytes_per_pixel() / colour.channel_count(), fit) {
            (1, Fit::Stretch) => resampled(picture.into_rgb8(), framing, shape.is_grey),
            (1, _) => as_firmware_does(&picture.into_rgb8(), framing, shape.is_grey)?,
            (2, _) => resampled(picture.into_rgb16(), framing, shape.is_grey),
            _ => refuse!("its pixels are floats, whose range is unknown; save them as .npy"),
        };
        let planes = if shape.is_planar && !shape.is_grey { 3 } else { 1 };
        let mut ordered = (0..planes).flat_map(|plane| samples.iter().skip(plane).step_by(planes));
        ordered.try_for_each(|&sample| put(sample))?;
        Ok((Picture { file: self.clone(), framing }, how))
    }

    fn contents(&self) -> Result<Arc<[u8]>, FileError> {
        self.piped.clone().map_or_else(|| Ok(fs::read(&self.path)?.into()), Ok)
    }
}

impl fmt::Debug for PictureFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// The very samples that `arenite-vision` gives on a device.
fn as_firmware_does(
    picture: &image::RgbImage,
    framing: Framing,
    is_grey: bool,
) -> Result<Vec<f64>, FileError> {
    let channels = if is_grey { Channels::Grey } else { Channels::Rgb };
    let (mut scratch, mut samples) =
        (vec![0; Scaler::scratch_bytes(framing.input(), channels)], Vec::new());
    let scaler = Scaler::new(framing, PixelFormat::Rgb888, channels, &mut scratch);
    let mut scaler = scaler.map_err(FileError::contents)?;
    for row in picture.chunks(3 * picture.width() as usize) {
        scaler.push(row).map_err(FileError::contents)?;
        while let Some(row) = scaler.pop() {
            samples.extend(row.iter().copied().map(f64::from));
        }
    }
    Ok(samples)
}

/// A sample of 8 or 16 bits.
trait Depth: image::Primitive + Into<u32> + 'static {
    /// The stored value of 1 in 255.
    const UNIT: u32;

    fn narrowed(wide: u32) -> Self;
}

impl Depth for u8 {
    const UNIT: u32 = 1;

    fn narrowed(wide: u32) -> Self {
        wide as u8
    }
}

impl Depth for u16 {
    const UNIT: u32 = 257;

    fn narrowed(wide: u32) -> Self {
        wide as u16
    }
}

/// Scales in the picture's own depth, and with every pixel weighed in, as Pillow does.
fn resampled<D: Depth>(
    picture: ImageBuffer<Rgb<D>, Vec<D>>,
    framing: Framing,
    is_grey: bool,
) -> Vec<f64>
where
    Rgb<D>: Pixel<Subpixel = D>,
{
    if !is_grey {
        return framed(&picture, framing);
    }
    // Models are trained on the grey of BT.601, which TensorFlow, Pillow and OpenCV give. The image
    // crate's is that of BT.709.
    let grey = ImageBuffer::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue]: [u32; 3] = picture.get_pixel(x, y).0.map(Into::into);
        Luma([D::narrowed((299 * red + 587 * green + 114 * blue + 500) / 1000)])
    });
    framed(&grey, framing)
}

fn framed<D: Depth, P: Pixel<Subpixel = D> + 'static>(
    picture: &ImageBuffer<P, Vec<D>>,
    framing: Framing,
) -> Vec<f64> {
    let (input, source, target) = (framing.input(), framing.source(), framing.target());
    let (width, height) = (source.size.width.into(), source.size.height.into());
    let seen = imageops::crop_imm(picture, source.left.into(), source.top.into(), width, height);
    let (width, height) = (target.size.width.into(), target.size.height.into());
    let scaled = imageops::resize(&*seen, width, height, FilterType::Triangle);

    let mut whole = ImageBuffer::<P, _>::new(input.width.into(), input.height.into());
    whole.fill(D::narrowed(u32::from(Framing::PADDING) * D::UNIT));
    imageops::replace(&mut whole, &scaled, target.left.into(), target.top.into());
    whole.iter().map(|&sample| f64::from(Into::<u32>::into(sample)) / f64::from(D::UNIT)).collect()
}

/// The picture in a file, upright.
fn decode(file: &[u8]) -> Result<DynamicImage, FileError> {
    require!(!is_cut_jpeg(file), "it ends before the picture does; copy the whole file again");
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    let upright = reader.into_decoder().and_then(|mut decoder| {
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture)
    });
    upright.or_else(|error| match error {
        ImageError::Limits(_) => refuse!("the picture is too large to decode; scale it down"),
        _ => refuse!("{}; save it again as PNG or JPEG", error.to_string().trim_end()),
    })
}

fn has_more_pictures(file: &[u8]) -> bool {
    let reader = Cursor::new(file);
    match image::guess_format(file) {
        Ok(ImageFormat::Png) => {
            PngDecoder::new(reader).and_then(|png| png.is_apng()).unwrap_or(false)
        }
        Ok(ImageFormat::WebP) => WebPDecoder::new(reader).is_ok_and(|webp| webp.has_animation()),
        Ok(ImageFormat::Tiff) => {
            tiff::decoder::Decoder::new(reader).is_ok_and(|tiff| tiff.more_images())
        }
        _ => false,
    }
}

/// Whether a JPEG file lacks its end marker. The decoder would make up what is missing.
fn is_cut_jpeg(file: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    let Some(mut rest) = file.strip_prefix(b"\xFF\xD8") else { return false };
    // A header may hold a thumbnail, which has an end marker of its own.
    while let [0xFF, marker @ 0xC0..=0xFE, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == b"\xFF\xD9")
}
