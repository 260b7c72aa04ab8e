//! Carries samples from the render thread to the control side.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rtrb::{Consumer, Producer, RingBuffer};
use serde::Serialize;
use tonegraph_graph::{BLOCK_FRAMES, Io, Node, NodeError, Port, Ports, Processor, Setup, Tail, Width};

#[derive(Debug, Default)]
struct Shared {
    samples: Mutex<Option<Consumer<f32>>>,
    dropped_frames: AtomicU64,
}

/// Copies its input, in the engine's layout and silence included, to a [`TapReader`].
#[derive(Clone, Debug, Serialize)]
pub struct Tap {
    buffer_s: f32,
    #[serde(skip)]
    shared: Arc<Shared>,
}

/// The control side's end of a [`Tap`].
#[derive(Debug)]
pub struct TapReader(Arc<Shared>);

impl Tap {
    /// A tap that holds up to `buffer_s` between reads.
    pub fn new(buffer_s: f32) -> (Self, TapReader) {
        let shared = Arc::<Shared>::default();
        (Self { buffer_s, shared: shared.clone() }, TapReader(shared))
    }
}

impl TapReader {
    /// Appends the interleaved frames that have arrived.
    pub fn read(&mut self, output: &mut Vec<f32>) {
        if let Some(samples) = &mut *self.0.samples.lock().unwrap_or_else(PoisonError::into_inner) {
            let Ok(chunk) = samples.read_chunk(samples.slots()) else { return };
            let (first, second) = chunk.as_slices();
            output.extend_from_slice(first);
            output.extend_from_slice(second);
            chunk.commit_all();
        }
    }

    /// How many frames found the buffer full.
    pub fn dropped_frames(&self) -> u64 {
        self.0.dropped_frames.load(Ordering::Relaxed)
    }
}

impl Node for Tap {
    fn kind(&self) -> &str {
        "tap"
    }

    fn ports(&self) -> Ports {
        Ports::new().input(Port::audio("in", Width::Engine))
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        crate::check_range("buffer_s", self.buffer_s, 0.0..=600.0)?;
        let frames = (self.buffer_s * setup.sample_rate as f32) as usize + BLOCK_FRAMES;
        let (samples, consumer) = RingBuffer::new(frames * setup.engine_layout.channels());
        *self.shared.samples.lock().unwrap_or_else(PoisonError::into_inner) = Some(consumer);
        Ok(Box::new(TapProcessor { samples, shared: self.shared.clone() }))
    }

    fn fingerprint(&self) -> u64 {
        Arc::as_ptr(&self.shared).addr() as u64
    }
}

struct TapProcessor {
    samples: Producer<f32>,
    shared: Arc<Shared>,
}

impl Processor for TapProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let channels = io.input(0);
        let Ok(mut room) = self.samples.write_chunk(BLOCK_FRAMES * channels.len()) else {
            self.shared.dropped_frames.fetch_add(BLOCK_FRAMES as u64, Ordering::Relaxed);
            return;
        };
        // The ring holds whole frames, so it wraps between two. Its room starts out silent.
        let (first, second) = room.as_mut_slices();
        for (index, channel) in channels.iter().enumerate().filter(|(_, channel)| channel.peak() != 0.0) {
            let frames = first.chunks_exact_mut(channels.len()).chain(second.chunks_exact_mut(channels.len()));
            for (frame, &sample) in frames.zip(channel.iter()) {
                frame[index] = sample;
            }
        }
        room.commit_all();
    }

    fn tail(&self) -> Tail {
        Tail::Endless
    }

    fn loudest_input(&self) -> f32 {
        f32::INFINITY
    }
}
