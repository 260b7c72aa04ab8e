//! Renders a recording.

use crate::audio_clock::AudioClock;
use std::collections::BTreeMap;
use std::sync::Arc;

use rtrb::{Consumer, Producer, RingBuffer};
use tonegraph_graph::{BLOCK_FRAMES, Block, Clip, Layout, NodeError};

use super::format::{self, Record};
use super::restorer::Restorer;
use super::{DAMAGED, MAX_BLOCK, Recorded, Supplies};
use crate::collector::Collector;
use crate::message::{Batch, Command};
use crate::render::Swap;
use crate::renderer::{RenderEnds, Renderer};
use crate::report::{News, Report};
use crate::settings::Settings;

const QUEUE_REPORTS: usize = 1 << 17;

struct Running {
    renderer: Renderer,
    queue: Producer<Batch>,
    returns: Consumer<Batch>,
    reports: Consumer<Report>,
}

/// Samples that a feed is to show its voice.
struct Delivery {
    feed: u64,
    samples: Vec<f32>,
    is_last: bool,
}

/// Takes records in order, and gives the samples that they led to.
pub struct Replayer {
    settings: Settings,
    restorer: Restorer,
    running: Option<Running>,
    /// What is due in each block that has yet to be rendered.
    commands: BTreeMap<u64, Vec<Command>>,
    deliveries: BTreeMap<u64, Vec<Delivery>>,
    inputs: BTreeMap<u64, (Layout, Vec<f32>)>,
    block: u64,
    until: u64,
    /// Last, so that it collects what the fields above let go of.
    collector: Collector,
}

impl Replayer {
    /// `settings` are those that the recorded controller was made with.
    pub fn new(settings: Settings, supplies: Supplies) -> Self {
        let collector = Collector::new();
        Self {
            settings,
            restorer: Restorer::new(settings, supplies, collector.handle().clone()),
            running: None,
            commands: BTreeMap::new(),
            deliveries: BTreeMap::new(),
            inputs: BTreeMap::new(),
            block: 0,
            until: 0,
            collector,
        }
    }

    /// Takes the next record.
    pub fn take(&mut self, Recorded { record, clips }: Recorded) -> Result<(), NodeError> {
        match record {
            Record::Until(block) | Record::Batch { block, .. } if block > MAX_BLOCK => return Err(DAMAGED.into()),
            Record::Until(block) => self.until = block,
            Record::Samples { block, feed, samples, are_last } => {
                self.deliveries.entry(block).or_default().push(Delivery { feed, samples, is_last: are_last });
            }
            Record::Input { block, layout, samples } => {
                let layout =
                    layout.parse().ok().filter(|layout: &Layout| BLOCK_FRAMES * layout.channels() == samples.len());
                self.inputs.insert(block, (layout.ok_or(DAMAGED)?, samples));
            }
            Record::Batch { block, commands } => self.take_batch(block, commands, clips)?,
        }
        Ok(())
    }

    fn take_batch(&mut self, block: u64, stored: Vec<format::Command>, clips: Vec<Clip>) -> Result<(), NodeError> {
        let earliest = self.commands.keys().next_back().copied().unwrap_or(self.block);
        if block < earliest {
            return Err(DAMAGED.into());
        }
        let mut clips = clips.into_iter();
        let mut commands = Vec::new();
        for command in stored {
            self.restorer.restore(command, &mut clips, &mut commands)?;
        }
        self.restorer.tidy(block, &mut commands);
        for command in commands {
            match command {
                Command::Swap(first) if self.running.is_none() => self.start(*first),
                command => self.commands.entry(block).or_default().push(command),
            }
        }
        Ok(())
    }

    /// The next block, interleaved, if all that it needs has been taken.
    pub fn render(&mut self) -> Result<Option<Vec<f32>>, NodeError> {
        let Some(running) = self.running.as_mut().filter(|_| self.block < self.until) else { return Ok(None) };
        if let Some(commands) = self.commands.remove(&self.block) {
            running.queue.push(Batch { commands, ..Batch::default() }).map_err(|_| DAMAGED)?;
        }
        let writers = &mut self.restorer.writers;
        for Delivery { feed, samples, is_last } in self.deliveries.remove(&self.block).unwrap_or_default() {
            if let Some(writer) = writers.get_mut(&feed) {
                let channels = writer.channels();
                writer.write(samples.len() / channels, |frame, channel| samples[frame * channels + channel]);
            }
            writers.retain(|&other, writer| !(writer.is_abandoned() || (is_last && other == feed)));
        }

        let mut output = vec![0.0; BLOCK_FRAMES * self.settings.layout.channels()];
        running.renderer.render_pulling(&mut output, |channels| {
            let (layout, samples) = self.inputs.remove(&self.block)?;
            for (channel, samples) in channels.iter_mut().zip(samples.as_chunks().0) {
                *channel = Block(*samples);
            }
            Some(layout)
        });
        drop(running.returns.pop());
        while let Ok(Report { news, .. }) = running.reports.pop() {
            if let News::Released(play) = news {
                self.restorer.forget(play);
            }
        }
        self.collector.collect();
        self.block += 1;
        Ok(Some(output))
    }

    fn start(&mut self, first: Swap) {
        let (queue, batches) = RingBuffer::new(1);
        let (returner, returns) = RingBuffer::new(1);
        let (reporter, reports) = RingBuffer::new(QUEUE_REPORTS);
        // With no room here, plays go to the collector.
        let (spare_plays, _) = RingBuffer::new(0);
        let ends = RenderEnds {
            batches,
            returns: returner,
            reports: reporter,
            spare_plays,
            input_tap: None,
            clock: Arc::default(),
            audio_clock: AudioClock::new(self.settings.sample_rate, Arc::default()),
            gauges: Arc::default(),
        };
        let renderer = Renderer::new(self.settings, first, ends, self.collector.handle());
        self.running = Some(Running { renderer, queue, returns, reports });
    }
}
