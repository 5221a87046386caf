//! `arenite dump` and `arenite compare`: the inner tensors of one inference.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use arenite::Model;
use arenite::model::Tensor;
use arenite_flags::{InputFlags, LoadFlags};
use arenite_host::files::{self, npy, npy::NpyReader};
use arenite_host::values::{self, axes, shape_of};
use arenite_host::{Frame, Interface, LoadedModel, Purpose, Setup, backends};

/// Writes every operator's outputs for the first input, as INDEX.npy
#[derive(Debug, clap::Args)]
pub(crate) struct Dump {
    /// The folder to write into
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,

    #[command(flatten)]
    inputs: InputFlags,

    #[command(flatten)]
    load: LoadFlags,
}

/// Finds the first operator whose output differs from another backend's, or from a dump
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("other").required(true))]
pub(crate) struct Compare {
    /// The other backend
    #[arg(long, value_name = "BACKEND", value_parser = backends::NAMES, group = "other")]
    with: Option<String>,

    /// A folder of INDEX.npy files, one for each tensor that it has
    #[arg(long, value_name = "FOLDER", group = "other")]
    with_dump: Option<PathBuf>,

    /// Floats may differ by this much, times 1 plus their size. Integers must be equal
    #[arg(long, value_name = "T", default_value_t = 1e-4, value_parser = tolerance)]
    tolerance: f64,

    #[command(flatten)]
    inputs: InputFlags,

    #[command(flatten)]
    load: LoadFlags,
}

fn tolerance(text: &str) -> Result<f64> {
    text.parse().ok().filter(|&tolerance| tolerance >= 0.0).context("write a number of 0 or more")
}

/// One output of an operator of the main subgraph.
struct Layer<'a> {
    operator: usize,
    index: usize,
    tensor: Tensor<'a>,
    bytes: Vec<u8>,
}

impl Layer<'_> {
    fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.npy", self.index))
    }
}

/// The inputs of the first inference. They are read once, since they may come through a pipe.
fn first_frame(setup: &Setup, inputs: &InputFlags) -> Result<Frame> {
    let interface = Interface::of_model(setup.model());
    let mut frame = Frame::new(&interface)?;
    inputs.open(setup.model())?.read(&mut frame, &interface)?;
    Ok(frame)
}

/// Runs an inference with every tensor kept, and so with nothing fused.
fn layers<'a>(setup: &'a Setup, frame: &Frame) -> Result<Vec<Layer<'a>>> {
    let (main, mut layers) = (setup.model().main(), Vec::new());
    for (operator, outputs) in main.operators().map(|operator| operator.outputs()).enumerate() {
        let tensors =
            outputs.iter().filter_map(|index| Some((index as usize, main.tensor(index as usize)?)));
        let plain = tensors.filter(|(_, tensor)| tensor.element_type().bits() >= 8);
        layers.extend(plain.map(|(index, tensor)| Layer {
            operator,
            index,
            tensor,
            bytes: Vec::new(),
        }));
    }
    let kept = layers.iter().map(|layer| layer.index).collect();
    let mut model = LoadedModel::new(&setup.keeping(kept)?)?;
    model.run(&mut frame.clone())?;
    for layer in &mut layers {
        layer.bytes = model.kept(layer.index)?.into();
    }
    Ok(layers)
}

impl Dump {
    pub(crate) fn run(self) -> Result<()> {
        let setup = self.load.setup(Purpose::Run)?;
        let layers = layers(&setup, &first_frame(&setup, &self.inputs)?)?;
        let paths: Vec<_> = layers.iter().map(|layer| layer.path_in(&self.output)).collect();
        files::require_apart(&paths, self.inputs.files().iter().chain(self.load.files()))?;
        fs::create_dir_all(&self.output)
            .with_context(|| format!("cannot make {}", self.output.display()))?;
        for (layer, path) in layers.iter().zip(&paths) {
            let mut file = npy::create(path, layer.tensor.element_type(), &shape_of(layer.tensor))?;
            file.write_all(&layer.bytes)?;
            file.commit()?;
        }
        Ok(writeln!(io::stdout(), "wrote {} tensors to {}", layers.len(), self.output.display())?)
    }
}

impl Compare {
    pub(crate) fn run(self) -> Result<()> {
        let setup = self.load.setup(Purpose::Run)?;
        let frame = first_frame(&setup, &self.inputs)?;
        let own = layers(&setup, &frame)?;
        let others: Vec<_> = match (&self.with, &self.with_dump) {
            (Some(backend), _) => {
                let other = backends::native(backend)?;
                ensure!(
                    other.name() != setup.backend().name(),
                    "both sides would use the backend {}; name another with --backend or --with",
                    other.name()
                );
                let setup = setup.clone().with_backend(other);
                layers(&setup, &frame)?.into_iter().map(|layer| Some(layer.bytes)).collect()
            }
            (None, Some(folder)) => {
                folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
                if self.inputs.files().is_empty() {
                    let _ = writeln!(
                        io::stderr(),
                        "the inputs are noise; pass -i if the dump's were not"
                    );
                }
                own.iter().map(|layer| dumped(layer, folder)).collect::<Result<_>>()?
            }
            (None, None) => bail!("pass --with or --with-dump"),
        };
        let pairs: Vec<_> =
            own.iter().zip(others).filter_map(|(layer, other)| Some((layer, other?))).collect();
        ensure!(
            !pairs.is_empty() || own.is_empty(),
            "the dump has none of the model's tensors; name each file by its index, as 12.npy"
        );
        for (layer, other) in &pairs {
            self.compare(setup.model(), layer, other)?;
        }
        Ok(writeln!(
            io::stdout(),
            "{} of {} tensors were compared, and none differs",
            pairs.len(),
            own.len()
        )?)
    }

    fn compare(&self, model: Model<'_>, layer: &Layer<'_>, other: &[u8]) -> Result<()> {
        let element = layer.tensor.element_type();
        let tolerance = if element == arenite::TensorType::Float32 { self.tolerance } else { 0.0 };
        let is_close = |own: f64, other: f64| {
            own == other
                || (own.is_nan() && other.is_nan())
                || (own - other).abs() / (1.0 + other.abs()) <= tolerance
        };
        let pairs = values::decode(element, &layer.bytes)
            .into_iter()
            .zip(values::decode(element, other))
            .enumerate();
        let mut wrong = pairs.filter(|&(_, (own, other))| !is_close(own, other));
        let Some((position, (own, other))) = wrong.next() else { return Ok(()) };
        let builtin =
            model.main().operator(layer.operator).map(|operator| operator.builtin().to_string());
        bail!(
            "operator {} ({}) is the first to differ: in tensor {} {:?}, {} of {} values; [{position}] is {} here and {} there",
            layer.operator,
            builtin.unwrap_or_default(),
            layer.index,
            layer.tensor.name(),
            1 + wrong.count(),
            layer.tensor.element_count(),
            values::text(element, own),
            values::text(element, other)
        )
    }
}

fn dumped(layer: &Layer<'_>, folder: &Path) -> Result<Option<Vec<u8>>> {
    let (path, element, count) =
        (layer.path_in(folder), layer.tensor.element_type(), layer.tensor.element_count());
    if !path.exists() {
        return Ok(None);
    }
    let mut file = NpyReader::open(&path)?;
    let fits = file.element_type() == element
        && file.shape().iter().try_fold(1u64, |product, &size| product.checked_mul(size))
            == Some(count as u64);
    ensure!(
        fits,
        "{file:?} is not the {count} values of {element} that tensor {} has; dump the same model",
        layer.index
    );
    // A flat array states no order. Other axes mean another one, such as channels first.
    let (given, shape) = (axes(file.shape()), shape_of(layer.tensor));
    ensure!(
        given.len() <= 1 || given == axes(&shape),
        "{file:?} has other axes than tensor {}; transpose or reshape it to {shape:?}",
        layer.index
    );
    let mut bytes = vec![0; layer.bytes.len()];
    file.read(&mut bytes)?;
    Ok(Some(bytes))
}
