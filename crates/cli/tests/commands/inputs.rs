//! The kinds of file that `run` takes.

use std::fs;

use arenite_testkit::{Tensor, TensorType, bytes_of, values_of};

use crate::folder::Folder;

fn echo(folder: &Folder, arguments: &str, bytes: usize) -> Vec<u8> {
    folder.call(&format!("run echo.tflite -o echo.npy -i {arguments}"), 0);
    folder.tail("echo.npy", bytes)
}

#[test]
fn a_picture_gets_its_label_and_its_scaling_is_stated() {
    let (out, messages) =
        Folder::new().call("run model.tflite -i ring.png --labels labels.txt --top 1", 0);
    assert!(out.starts_with("output 0 (int8 [1, 5]): ring 0.99"), "{out}");
    assert!(messages.contains("stored -128 to 127, which stand for 0 to 1"), "{messages}");
}

#[test]
fn pictures_are_resized_laid_out_and_scaled() {
    let picture = image::RgbImage::from_pixel(16, 8, image::Rgb([255, 0, 51]));
    let folder = Folder::echoing(Tensor::new(TensorType::Float32, &[1, 3, 2, 2]));
    picture.save(folder.path("red.png")).unwrap();
    let planes = [[1.0f32; 4], [-1.0; 4], [-0.6; 4]];
    assert_eq!(echo(&folder, "red.png --pixels -1..1", 48), bytes_of(planes.as_flattened()));
    assert!(folder.refusal("run echo.tflite -i red.png").contains("--pixels"));

    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 1, 2, 3]).quantized(0.01, 0));
    picture.save(folder.path("red.png")).unwrap();
    picture.save(folder.path("red.JPG")).unwrap();
    assert_eq!(values_of::<i8>(&echo(&folder, "red.png", 6)), [127, -128, -77].repeat(2));
    assert_eq!(values_of::<i8>(&echo(&folder, "red.png --pixels 0..1", 6)), [100, 0, 20].repeat(2));
    let lossy = values_of::<i8>(&echo(&folder, "red.JPG", 3));
    assert!(
        lossy.iter().zip([127i8, -128, -77]).all(|(got, wanted)| got.abs_diff(wanted) < 4),
        "{lossy:?}"
    );
}

#[test]
fn tables_read_alike_however_they_are_saved() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 2, 2]).quantized(0.5, 1));
    for text in [
        "0.5,-1\n2,1e2",
        "\u{feff}Run 7, bench\r\n\r\nx;y;\r\n0,5;-1;\r\n;;\r\n\"2\";100;\r\n",
        "0.5\t-1\t2\t100\n",
        "# saved by numpy\n0.5  -1\n 2 100\n",
        "value\r0.5\r-1\r2\r100\r",
        ",0,1\n0,0.5,-1\n1,2,100\n",
        "\tx\ty\n1\t0.5\t-1\n2\t2\t100\n",
        "time,value,note\n12:00,0.5,ok\n12:01,-1,\n12:02,2,ok\n12:03,100,late\n",
        "```csv\n0,5;-1,000\n2;100,000\n```\n",
    ] {
        fs::write(folder.path("in.csv"), text).unwrap();
        assert_eq!(
            values_of::<i8>(&echo(&folder, "in.csv --quantize", 4)),
            [2, -1, 5, 127],
            "{text:?}"
        );
    }
    for (text, cause) in [
        ("1,2,3,4\n#N/A,2,3,4\n", "line 2, column 1"),
        ("0,1,2,3\n5,6,7,8\n", "may number the columns"),
        ("Title\n0,1,2,3\n5,6,7,8\n", "may number the columns"),
        ("1;2;3;1,234\n", "\"1,234\""),
        ("1;2;3,0;1.234\n", "\"1.234\" could be for thousands"),
        ("1,2,x,4\n", "line 1, column 3"),
        ("value\nn/a\n1\n2\n3\n4\n", "line 2, column 1"),
        ("1,2,3\n", "3 numbers"),
        ("1,2,3,0.5\n", "--quantize"),
        ("1,2,3,128\n", "128 is no int8"),
    ] {
        fs::write(folder.path("in.csv"), text).unwrap();
        assert!(folder.refusal("run echo.tflite -i in.csv").contains(cause), "{text:?}");
    }
}

#[test]
fn a_header_makes_a_first_row_that_counts_an_input() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 3]));
    fs::write(folder.path("in.csv"), "x,y,z\n1,2,3\n4,5,6\n").unwrap();
    assert_eq!(echo(&folder, "in.csv", 6), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn raw_frames_and_real_arrays_are_taken() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 2]).quantized(0.5, 1));
    fs::write(folder.path("two.bin"), [1, 2, 3, 4]).unwrap();
    assert_eq!(echo(&folder, "two.bin", 4), [1, 2, 3, 4]);
    fs::write(folder.path("odd.raw"), [1, 2, 3]).unwrap();
    assert!(folder.refusal("run echo.tflite -i odd.raw").contains("it has 3 bytes"));
    fs::write(folder.path("what.dat"), [1, 2]).unwrap();
    assert!(folder.refusal("run echo.tflite -i what.dat").contains(".bin"));

    folder.write_array(
        "real.npy",
        TensorType::Float64,
        &[1, 2],
        &[0.75f64, 9.0].map(f64::to_le_bytes).concat(),
    );
    assert_eq!(echo(&folder, "real.npy --quantize", 2), [3, 19]);
    assert!(folder.refusal("run echo.tflite -i real.npy").contains("--quantize"));
}

#[test]
fn colours_become_the_grey_of_bt_601() {
    let folder = Folder::echoing(Tensor::new(TensorType::Uint8, &[1, 1, 5, 1]));
    let colours = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3], [77; 3]];
    let picture = image::RgbImage::from_raw(5, 1, colours.concat()).unwrap();
    picture.save(folder.path("colours.png")).unwrap();
    assert_eq!(echo(&folder, "colours.png", 5), [76, 150, 29, 255, 77]);
}

#[test]
fn a_picture_that_is_cut_short_is_refused() {
    let folder = Folder::new();
    image::open(folder.path("ring.png")).unwrap().save(folder.path("ring.jpg")).unwrap();
    let [png, jpeg] = ["ring.png", "ring.jpg"].map(|name| fs::read(folder.path(name)).unwrap());
    let with_thumbnail = [&jpeg[..2], b"\xFF\xEF\0\x06\xFF\xD8\xFF\xD9", &jpeg[2..]].concat();
    for (name, file) in [("in.png", png), ("in.jpg", jpeg), ("in.jpg", with_thumbnail)] {
        for length in [0, 30, file.len() / 2, file.len() - 40] {
            fs::write(folder.path(name), &file[..length]).unwrap();
            let message = folder.refusal(&format!("run model.tflite -i {name}"));
            assert!(message.contains(" again"), "{name}, {length} bytes: {message}");
        }
        // Phones append a video.
        fs::write(folder.path(name), [&file[..], b"\xFF\xDAvideo"].concat()).unwrap();
        let out = folder.call(&format!("run model.tflite -i {name} --labels labels.txt"), 0).0;
        assert!(out.contains("): ring "), "{out}");
    }
}

#[test]
fn clipping_is_reported_once_for_each_kind_of_file() {
    let folder =
        Folder::echoing(Tensor::new(TensorType::Int8, &[1, 1, 2, 1]).quantized(1.0 / 128.0, 0));
    image::GrayImage::from_raw(2, 1, vec![0, 255]).unwrap().save(folder.path("in.png")).unwrap();
    fs::write(folder.path("in.csv"), "0,255\n7,-9\n").unwrap();
    let reals = bytes_of(&[0f32, 255.0, 7.0, -9.0]);
    folder.write_array("in.npy", TensorType::Float32, &[2, 1, 1, 2, 1], &reals);
    let messages = |input: &str| folder.call(&format!("run echo.tflite -i {input}"), 0).1;
    for input in ["in.png --pixels 0..255", "in.csv --quantize", "in.npy --quantize"] {
        let messages = messages(input);
        assert_eq!(messages.matches("clipped").count(), 1, "{messages}");
        assert!(messages.contains("255 are clipped, because the input holds -1 to 0.9921875"));
    }
    assert!(!messages("in.png --pixels -1..1").contains("clipped"));
}

#[test]
fn a_scaling_that_would_be_ignored_is_refused() {
    let folder = Folder::echoing(Tensor::new(TensorType::Int8, &[1, 2]).quantized(0.5, 1));
    fs::write(folder.path("floats.bin"), bytes_of(&[0.5f32, 2.0])).unwrap();
    fs::write(folder.path("in.csv"), "0,100").unwrap();
    assert!(folder.refusal("run echo.tflite -i floats.bin --quantize").contains("as .npy"));
    assert!(folder.refusal("run echo.tflite -i in.csv --pixels 0..1").contains("--pixels"));
}

#[test]
fn every_lossless_format_gives_the_same_pixels() {
    let folder = Folder::echoing(Tensor::new(TensorType::Uint8, &[1, 2, 1, 3]));
    let picture = image::RgbImage::from_raw(1, 2, vec![1, 2, 3, 250, 251, 252]).unwrap();
    for name in ["in.png", "in.bmp", "in.webp", "in.tif", "in.TIFF"] {
        picture.save(folder.path(name)).unwrap();
        assert_eq!(echo(&folder, name, 6), *picture.as_raw(), "{name}");
    }
}

#[test]
fn sixteen_bits_reach_a_float_input_and_are_rounded_for_bytes() {
    let folder = Folder::echoing(Tensor::new(TensorType::Float32, &[1, 1, 3, 1]));
    let samples = [1u16, 1000, 65_400];
    let picture = image::ImageBuffer::<image::Luma<u16>, _>::from_raw(3, 1, samples.to_vec());
    picture.unwrap().save(folder.path("deep.png")).unwrap();
    let expected = samples.map(|sample| (f64::from(sample) / 65_535.0) as f32);
    for fit in ["stretch", "letterbox"] {
        assert_eq!(
            values_of::<f32>(&echo(&folder, &format!("deep.png --pixels 0..1 --fit {fit}"), 12)),
            expected
        );
    }
    folder.write_echo("echo.tflite", Tensor::new(TensorType::Uint8, &[1, 1, 3, 1]));
    assert_eq!(echo(&folder, "deep.png", 3), [0, 4, 254]);
}

#[test]
fn a_picture_is_stretched_unless_another_fit_is_named() {
    let folder = Folder::echoing(Tensor::new(TensorType::Uint8, &[1, 3, 3, 1]));
    image::GrayImage::from_raw(3, 1, vec![10, 20, 30])
        .unwrap()
        .save(folder.path("in.png"))
        .unwrap();
    assert_eq!(echo(&folder, "in.png", 9), [10, 20, 30].repeat(3));
    assert_eq!(
        echo(&folder, "in.png --fit letterbox", 9),
        [114, 114, 114, 10, 20, 30, 114, 114, 114]
    );
    assert_eq!(echo(&folder, "in.png --fit crop", 9), [20; 9]);
}

#[test]
fn arrays_of_doubles_and_of_pixels_are_converted() {
    let folder = Folder::echoing(Tensor::new(TensorType::Float32, &[1, 1, 2, 1]));
    let write = |doubles: [f64; 2]| {
        folder.write_array(
            "doubles.npy",
            TensorType::Float64,
            &[1, 2],
            &doubles.map(f64::to_le_bytes).concat(),
        );
    };
    write([0.1, -3.0]);
    assert_eq!(values_of::<f32>(&echo(&folder, "doubles.npy", 8)), [0.1, -3.0]);
    write([0.0, 1e39]);
    assert!(folder.refusal("run echo.tflite -i doubles.npy").contains("1e39 is no float32"));

    folder.write_array("pixels.npy", TensorType::Uint8, &[1, 2], &[51, 255]);
    assert_eq!(values_of::<f32>(&echo(&folder, "pixels.npy --pixels 0..1", 8)), [0.2, 1.0]);
    assert!(folder.refusal("run echo.tflite -i pixels.npy").contains("--pixels"));
}

#[test]
fn further_pages_are_not_passed_over_in_silence() {
    let folder = Folder::echoing(Tensor::new(TensorType::Uint8, &[1, 1, 1, 1]));
    let mut pages =
        tiff::encoder::TiffEncoder::new(fs::File::create(folder.path("in.tif")).unwrap()).unwrap();
    for grey in [7, 9] {
        pages.write_image::<tiff::encoder::colortype::Gray8>(1, 1, &[grey]).unwrap();
        let (out, notes) = folder.call("run echo.tflite in.tif", 0);
        assert_eq!((out.contains("): [7]"), notes.contains("only the first")), (true, grey == 9));
    }
}
