//! Embassy on a Cortex-M4: one task steps a model, and replaces it 1,000 times, while another ticks.

#![no_std]
#![no_main]

mod clock;

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use arenite::kernels::CortexMDsp;
use arenite::{Error, Input, Interpreter, Model, Output, Progress, Single, Slot};
use embassy_executor::Spawner;
use embassy_futures::yield_now;
use embassy_time::{Duration, Instant, Ticker};
use semihosting::{println, process::exit};
use static_cell::ConstStaticCell;

// Two releases of the model, from the build script. They stand for what a radio receives.
#[allow(dead_code)]
mod fast {
    include!(concat!(env!("OUT_DIR"), "/fast.rs"));
}
#[allow(dead_code)]
mod small {
    include!(concat!(env!("OUT_DIR"), "/small.rs"));
}

const UPDATES: usize = 1000;
/// The multiply-adds between two turns of the other tasks.
const SLICE: u64 = 4000;
const TICK: Duration = Duration::from_millis(10);

/// Five pictures and TFLM's scores for them, each after the 128 bytes of an `.npy` file's header.
static PICTURES: &[u8] = include_bytes!("../../../models/shapes/input0.npy").split_at(128).1;
static ANSWERS: &[u8] = include_bytes!("../../../models/shapes/output0.npy").split_at(128).1;

/// An array may start anywhere, and a model's blocks start on 16-byte boundaries.
const ARENA_BYTES: usize = fast::ARENA_BYTES + 15;

static FILE: ConstStaticCell<[u8; 32 << 10]> = ConstStaticCell::new([0; _]);
static MEMORY: ConstStaticCell<[u8; ARENA_BYTES]> = ConstStaticCell::new([0; _]);

static TICKS: AtomicU32 = AtomicU32::new(0);
static WORST_DELAY_MS: AtomicU32 = AtomicU32::new(0);

struct Classifier {
    slot: Slot<'static, Single<'static>, CortexMDsp>,
}

impl Classifier {
    async fn update(&mut self, download: &[u8]) -> Result<(), Error> {
        for (room, packet) in self.slot.file_mut().chunks_mut(1024).zip(download.chunks(1024)) {
            room[..packet.len()].copy_from_slice(packet);
            yield_now().await;
        }
        self.slot.load_prepared(|file| {
            let builder = Interpreter::builder(Model::new(file)?);
            Ok(builder.backend(CortexMDsp).operators::<fast::Operators>())
        })
    }

    async fn classify(&mut self, picture: &[u8]) -> Result<[u8; 5], Error> {
        let mut scores = [0; 5];
        let (inputs, mut outputs) = ([Input::bytes(picture)], [Output::bytes(&mut scores)]);
        let mut inference = self.slot.start_send(&inputs, &mut outputs)?;
        while inference.step(SLICE)? != Progress::Done {
            yield_now().await;
        }
        Ok(scores)
    }

    fn arena_used(&self) -> usize {
        self.slot.arena().info().used()
    }
}

async fn update_often(mut classifier: Classifier) -> Result<(), Error> {
    let (mut first_usage, mut shortest) = ([None; 2], Duration::MAX);
    let cases = PICTURES.chunks(48 * 48).zip(ANSWERS.chunks(5)).cycle();
    for (update, (picture, answer)) in cases.take(UPDATES).enumerate() {
        classifier.update([fast::MODEL, small::MODEL][update % 2]).await?;
        let used = classifier.arena_used();
        assert_eq!(used, *first_usage[update % 2].get_or_insert(used));

        let start = Instant::now();
        assert_eq!(classifier.classify(picture).await?, answer);
        shortest = shortest.min(start.elapsed());
    }
    classifier.slot.unload();
    assert_eq!(classifier.arena_used(), 0);

    // Under QEMU's `-icount`, time counts instructions, so these are the same in every run.
    let (ticks, delay) = (TICKS.load(Relaxed), WORST_DELAY_MS.load(Relaxed));
    let least = shortest.as_millis();
    println!("{UPDATES} updates, in {first_usage:?} bytes; each inference took {least} ms or more");
    println!("the other task ticked {ticks} times, at most {delay} ms late");
    assert!(shortest > TICK * 4 && u64::from(delay) < least / 4);
    assert!(u64::from(ticks) + 2 >= Instant::now().as_ticks() / TICK.as_ticks());
    Ok(())
}

#[embassy_executor::task]
async fn infer(classifier: Classifier) {
    // It could as well run on another core, or in an interrupt's executor.
    fn sendable<F: Send>(future: F) -> F {
        future
    }
    match sendable(update_often(classifier)).await {
        Ok(()) => exit(0),
        Err(error) => panic!("{error}"),
    }
}

#[embassy_executor::task]
async fn tick() {
    let (mut ticker, mut due) = (Ticker::every(TICK), Instant::now());
    loop {
        ticker.next().await;
        due += TICK;
        TICKS.fetch_add(1, Relaxed);
        WORST_DELAY_MS
            .fetch_max(Instant::now().saturating_duration_since(due).as_millis() as u32, Relaxed);
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    clock::start(cortex_m::Peripherals::take().unwrap().SYST);
    let slot = Slot::new(FILE.take(), Single::new(MEMORY.take()));
    spawner.spawn(tick().unwrap());
    spawner.spawn(infer(Classifier { slot }).unwrap());
}
