//! `cargo xtask emulate`.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use arenite::Tier;
use arenite_flags::{InputFlags, LoadFlags};
use arenite_host::files::{self, OutputFiles};
use arenite_host::{
    Frame, Goal, Io, LoadedModel, ModelFile, Port, Purpose, Settings, Setup, names,
};
use bytemuck::Zeroable;
use serde_json::{Value, json};

use crate::board::Board;
use crate::image::{Choices, flash_bytes};
use crate::layout::Layout;
use crate::meter;
use crate::protocol::{Job, OVERRUN, PORTS, REFUSED, Report, Span};

/// Runs a model in firmware under QEMU, and prints what it took as JSON
#[derive(Debug, clap::Args)]
pub(crate) struct Emulate {
    board: Board,

    #[command(flatten)]
    input: InputFlags,

    /// One .npy file for each of the model's outputs
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Prints the JSON on one line
    #[arg(long)]
    json: bool,

    /// Also counts each step of the program, which adds to `invoke_instructions`
    #[arg(long)]
    layers: bool,

    /// Also gives `invoke_cycles`, from a model of the Cortex-M4's timing with no wait states
    #[arg(long, conflicts_with = "layers")]
    cycles: bool,

    /// Puts the model, the inputs and the outputs at odd addresses
    #[arg(long)]
    odd: bool,

    /// Also links the operators of another model, so that one build serves several
    #[arg(long, value_name = "MODEL")]
    link: Vec<PathBuf>,

    /// Keeps the firmware as an ELF file
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,

    /// Links the small compiler, whose arena the host's audit does not give
    #[arg(long, requires = "memory")]
    layer_by_layer: bool,

    /// Links every operator
    #[arg(long, conflicts_with = "link")]
    link_all: bool,

    #[command(flatten)]
    load: LoadFlags,
}

impl Emulate {
    pub(crate) fn run(self) -> Result<()> {
        ensure!(!self.cycles || self.board == Board::M4, "--cycles models only the board m4");
        let (file, mut options) = (ModelFile::open(&self.load.model)?, self.load.options());
        let backends = self.board.backends();
        if Settings::stored_in(file.model())?.is_none() {
            options.backend.take_if(|name| name == "auto");
            options.backend.get_or_insert(backends[0].0.into());
        }
        let setup = Setup::new(file, &options, Purpose::Measure)?;
        let name = setup.backend().name();
        let (_, backend) =
            backends.iter().find(|(known, _)| *known == name).with_context(|| {
                format!("this board cannot run the backend {name}; use --backend {}", backends[0].0)
            })?;
        let others = self.link.iter().map(ModelFile::open).collect::<Result<Vec<_>, _>>()?;
        let models =
            others.iter().map(ModelFile::model).chain([setup.model()]).filter(|_| !self.link_all);
        let models = Vec::from_iter(models);
        let choices =
            Choices::new(&setup, options.loop_limit, backend, &models, self.layer_by_layer)?;

        // The host loads the model too: it knows the interface, and words any refusal.
        let report = self.emulate(&mut LoadedModel::new(&setup)?, &choices)?;
        let text = if self.json { report.to_string() } else { format!("{report:#}") };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }

    fn emulate(&self, model: &mut LoadedModel, choices: &Choices) -> Result<Value> {
        let interface = model.interface().clone();
        files::require_apart(&self.output, self.input.files().iter().chain([&self.load.model]))?;
        let mut inputs = self.input.open(model.model())?;
        let create = || OutputFiles::create(&self.output, &interface, &inputs);
        let outputs = (!self.output.is_empty()).then(create).transpose()?;
        let job = self.job(model, inputs.count())?;
        let (folder, mut frame) = (tempfile::tempdir()?, Frame::new(&interface)?);
        let path = |name: &str| folder.path().join(name);

        let mut stream = BufWriter::new(File::create(path("inputs"))?);
        for index in 0..job.inferences {
            let last = frame.inputs.first().cloned().unwrap_or_default();
            inputs.read(&mut frame, &interface)?;
            let kept =
                last.get(job.hop_bytes as usize..).filter(|_| job.hop_bytes != 0 && index > 0);
            let follows = kept.is_none_or(|kept| frame.inputs[0].starts_with(kept));
            ensure!(follows, "window {index} is not the one before it, moved by --slide");
            frame.inputs.iter().try_for_each(|bytes| stream.write_all(bytes))?;
        }
        stream.flush()?;
        let baseline = flash_bytes(&Choices::baseline().build(self.board)?)?;
        let image = choices.build(self.board)?;
        for file in self.image.iter().chain([&path("image")]) {
            fs::write(file, &image).with_context(|| format!("cannot write {}", file.display()))?;
        }
        fs::write(path("model"), model.model().bytes())?;
        fs::write(path("job"), bytemuck::bytes_of(&job))?;

        let mut qemu = self.board.qemu(Path::new("image"))?;
        if self.cycles {
            meter::attach(&mut qemu, folder.path())?;
        }
        let ended = qemu.current_dir(&folder).output()?;
        match ended.status.code() {
            Some(0) => {}
            Some(REFUSED) => {
                let mut stream = BufReader::new(File::open(path("inputs"))?);
                for _ in 0..job.inferences {
                    frame.inputs.iter_mut().try_for_each(|bytes| stream.read_exact(bytes))?;
                    model.run(&mut frame)?;
                }
                ensure!(
                    !self.layer_by_layer,
                    "the small compiler needs more memory, or fewer options"
                );
                bail!("the firmware refused what the host runs; please report this");
            }
            Some(OVERRUN) => bail!("the firmware wrote past a memory; please report this"),
            _ => bail!(
                "the firmware ended with {} (101 is a panic, 102 a processor fault)\n{}",
                ended.status,
                String::from_utf8_lossy(&ended.stderr)
            ),
        }

        if let Some(mut outputs) = outputs {
            let mut stream = BufReader::new(File::open(path("outputs"))?);
            for _ in 0..job.inferences {
                frame.outputs.iter_mut().try_for_each(|bytes| stream.read_exact(bytes))?;
                outputs.write(&frame)?;
            }
            outputs.commit()?;
        }
        let report = bytemuck::try_pod_read_unaligned(&fs::read(path("report"))?);
        let report = report.map_err(|_| anyhow!("the firmware's report is cut short"))?;
        let mut object = self.describe(&report, model, flash_bytes(&image)? - baseline);
        if self.cycles {
            object["invoke_cycles"] = meter::invoke_cycles(folder.path(), &report)?.into();
        }
        Ok(object)
    }

    fn job(&self, model: &LoadedModel, inferences: u64) -> Result<Job> {
        let (settings, interface) = (model.setup().settings(), model.interface());
        let (mut job, mut layout) = (Job::zeroed(), Layout(self.board.banks()));
        for (index, memory) in settings.memories().iter().enumerate() {
            // A memory that is as large as needed gets exactly what the host's audit says.
            let bytes = memory.size.unwrap_or(model.needs().memory(Tier::new(index as u8)) as u64);
            job.memories[index] = layout.take(&format!("memory {:?}", memory.name), bytes)?;
            job.costs[index] = memory.cost.unwrap_or(0);
        }
        if let Some(bytes) = model.setup().planning_memory() {
            job.planning = layout.take("the planning memory", bytes)?;
        }
        let mut take = |what: &str, bytes: usize| match self.odd {
            true => layout.take_odd(what, bytes as u64),
            false => layout.take(what, bytes as u64),
        };
        job.model = take("the model", model.model().bytes().len())?;
        let mut place = |spans: &mut [Span], ports: &[Port]| {
            ensure!(ports.len() <= PORTS, "the runner takes at most {PORTS} inputs and outputs");
            for (index, span) in spans.iter_mut().enumerate() {
                let bytes = ports.get(index).map_or(0, |port| port.bytes);
                *span = take("an input or output", bytes)?;
            }
            Ok(ports.len() as u32)
        };
        job.input_count = place(&mut job.inputs, &interface.inputs)?;
        job.output_count = place(&mut job.outputs, &interface.outputs)?;
        job.inferences = inferences.try_into().context("the sequence is too long")?;
        job.goal = (settings.goal == Some(Goal::Ram)).into();
        job.io = match settings.io {
            Some(Io::Arena) | None => 0,
            Some(Io::Caller) => 1,
            Some(Io::Rows) => 2 + u32::from(settings.stream_outputs),
        };
        job.hop_bytes = model.audit().sliding().map_or(0, |sliding| sliding.hop_bytes as u32);
        job.by_step = self.layers.into();
        Ok(job)
    }

    fn describe(&self, report: &Report, model: &LoadedModel, code: u64) -> Value {
        let mut object = json!({
            "backend": model.setup().backend().name(),
            "invoke_instructions": report.invoke_instructions,
            "steady_instructions": report.steady_instructions,
            "load_instructions": report.load_instructions,
            "arena": report.arena,
            "host_arena": model.needs().total(),
            "stack": report.load_stack.max(report.invoke_stack),
            "load_stack": report.load_stack,
            "invoke_stack": report.invoke_stack,
            "interpreter": report.interpreter,
            "code": code,
        });
        if self.layers {
            let mut layers = Vec::new();
            for segment in model.audit().segments() {
                layers.extend(segment.steps().map(|step| {
                    json!({
                        "operator": names::operator_of(model.model(), step),
                        "instructions": report.steps.get(step.index()),
                        "work": step.work(),
                        "bands": step.bands().count(),
                    })
                }));
            }
            object["layers"] = layers.into();
        }
        object
    }
}
