//! Decodes one part of a file piece by piece, with every frame in its true place.

use std::collections::VecDeque;
use std::ops::Range;

use symphonia::core::errors::Error as Fault;
use symphonia::core::packet::Packet;
use tonegraph_graph::Guard;

use super::audio_file::AudioFile;
use super::codecs::MakeCodec;
use super::container::{Container, Link, Next};
use super::flac;
use super::parts::Part;
use super::speakers::Speaker;
use crate::Error;

/// Beyond this, a jump in the timestamps is no hole but nonsense.
const LONGEST_HOLE_S: u64 = 60;
/// How far ahead of its goal a seek starts to decode. MP3 needs that much to settle.
const RUN_UP_FRAMES: u64 = 8192;
/// The same for Opus and AAC, whose memory only fades.
const LONG_RUN_UP_FRAMES: u64 = 96_000;
/// A stream's last packets are always decoded, since their durations often count padding.
const TAIL_PACKETS: usize = 8;
/// After packets have been passed over, a codec needs this many before it gives whole ones again.
const WARM_UP_PACKETS: usize = 2;

/// Four of the longest packets, so that neither skimming nor the warm-up after it can overshoot a goal.
const SKIM_MARGIN_FRAMES: u64 = 4 << 16;

/// The ways to get further into a part that are quicker than decoding all that lies between.
#[derive(Clone, Copy, Debug)]
pub(super) struct Travel {
    /// By counting packets' durations.
    can_skim: bool,
    /// By asking the container.
    can_jump: bool,
}

pub(crate) struct PartDecoder {
    container: Container,
    link: Link,
    pub sample_rate: u32,
    pub channels: usize,
    pub(super) travel: Travel,
    /// The packets that have been read ahead, and what follows them once that is known.
    queue: VecDeque<Packet>,
    after_queue: Option<Next>,
    /// The next frame to be given.
    position: u64,
    /// What to add to a timestamp to get a frame, once the first of this link has been seen.
    offset: Option<i64>,
    /// After a jump, the frame that it was made for. The next timestamp says where it landed.
    jumped_for: Option<u64>,
    warm_ups: usize,
    /// The bits of the first MP3 header that give its rate and whether it is mono.
    mp3_format: Option<[u8; 3]>,
    /// Where the last packet that was read lies, among all the packets' bytes.
    last_packet: Range<u64>,
    /// It has ended before the length that its header gives.
    pub(super) breaks_off: bool,
    planes: Vec<Vec<f32>>,
    /// What was wrong with the file, and was worked around.
    warning: Option<String>,
}

/// Runs a call into symphonia, which panics on some damaged files.
fn guarded<T>(call: impl FnOnce() -> Result<T, Error>) -> Option<Result<T, Error>> {
    Guard::default().run(call)
}

const GAVE_UP: &str = "it is damaged, so that its decoder gave up";

impl PartDecoder {
    pub fn open(file: &AudioFile, part: &Part, make_codec: MakeCodec) -> Result<Self, Error> {
        let opened = guarded(|| {
            let container = Container::open(file, part, make_codec)?;
            Ok((container.open_link()?, container))
        });
        let (link, container) = opened.unwrap_or_else(|| Err(file.fault(GAVE_UP)))?;
        // In other codecs, symphonia's seeks land wrong.
        let can_jump = ["pcm", "flac", "vorbis", "mp3"].iter().any(|name| link.codec.name().starts_with(name));
        let travel = Travel { can_skim: link.counts_frames(), can_jump: can_jump && link.counts_frames() };
        Ok(Self {
            sample_rate: link.codec.sample_rate(),
            channels: link.codec.channels(),
            travel,
            queue: VecDeque::new(),
            after_queue: None,
            position: 0,
            offset: None,
            jumped_for: None,
            warm_ups: 0,
            mp3_format: None,
            last_packet: 0..0,
            breaks_off: false,
            planes: Vec::new(),
            warning: container.wav.as_ref().and_then(|wav| wav.warning).map(String::from),
            container,
            link,
        })
    }

    /// The frame after the last one that was read.
    pub fn position(&self) -> u64 {
        self.position
    }

    pub(super) fn is_16_bit(&self) -> bool {
        self.link.codec.is_16_bit()
    }

    /// See [`Link::mask`].
    pub fn mask(&self) -> Option<u64> {
        self.link.mask()
    }

    pub(super) fn speakers(&self) -> Option<Vec<Speaker>> {
        self.container.speakers(&self.link)
    }

    pub(super) fn loop_points(&self) -> Vec<Range<usize>> {
        self.container.loop_points(self.sample_rate)
    }

    pub(super) fn markers(&self) -> Vec<(String, usize)> {
        self.container.wav.as_ref().map(|wav| wav.markers()).unwrap_or_default()
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &str> {
        const PADDED: &str =
            "it does not say how much silence its encoder added, so it starts late and loops with a gap";
        self.warning.as_deref().into_iter().chain(self.link.is_padded.then_some(PADDED))
    }

    /// Finds its true length, which no header can be trusted for, decoding as little as it can. It stops past `most` frames.
    pub(super) fn measure(&mut self, most: u64) -> Result<u64, Error> {
        if let Some(frames) = self.link.track.num_frames
            && self.container.wav.is_some()
            && self.link.codec.name().starts_with("pcm")
        {
            return Ok(frames);
        }
        let could_skim = self.travel.can_skim;
        self.pass_until(most.saturating_add(1))?;
        if could_skim && !self.travel.can_skim {
            self.start_over(self.travel)?;
            self.pass_until(most.saturating_add(1))?;
        }
        if self.position <= most {
            self.account_for_flac_bytes()?;
        }
        Ok(self.position)
    }

    fn account_for_flac_bytes(&mut self) -> Result<(), Error> {
        let mut window = self.container.part.open(&self.container.file)?;
        let Some(frames_start) = flac::frames_start(&mut window) else { return Ok(()) };
        if flac::changes_format(&mut window, frames_start, frames_start + self.last_packet.start) {
            return Err(self.changes_format());
        } else if frames_start + self.last_packet.end < window.length() {
            self.warn("it is cut short or damaged, and ends");
        }
        Ok(())
    }

    /// Gets to a place from which reading on soon reaches `frame`.
    pub(super) fn seek(&mut self, frame: u64) -> Result<(), Error> {
        let is_lossy_for_long = matches!(self.link.codec.name(), "opus" | "aac");
        let run_up = if is_lossy_for_long { LONG_RUN_UP_FRAMES } else { RUN_UP_FRAMES };
        let is_near = match self.jumped_for {
            Some(goal) => goal == frame,
            None => (self.position..self.position + run_up + 8 * RUN_UP_FRAMES).contains(&frame),
        };
        if is_near {
            return Ok(());
        }
        if let Some(offset) = self.offset.filter(|_| self.travel.can_jump && frame > 2 * run_up) {
            self.link.codec.reset();
            self.queue.clear();
            self.after_queue = None;
            self.jumped_for = Some(frame);
            let timestamp = (frame - run_up) as i64 - offset;
            let has_landed = Guard::default().run(|| self.container.jump(&self.link, timestamp));
            return if has_landed == Some(true) { Ok(()) } else { self.give_up_jumping() };
        }
        if frame < self.position || self.jumped_for.is_some() {
            self.start_over(self.travel)?;
        }
        // One that can jump has yet to read its first packet, and does so with the next seek.
        if self.travel.can_skim && !self.travel.can_jump {
            self.pass_until(frame.saturating_sub(run_up + SKIM_MARGIN_FRAMES))?;
        }
        Ok(())
    }

    fn give_up_jumping(&mut self) -> Result<(), Error> {
        self.start_over(Travel { can_jump: false, ..self.travel })
    }

    fn start_over(&mut self, travel: Travel) -> Result<(), Error> {
        let Container { file, part, make_codec, .. } = &self.container;
        *self = Self { travel, ..Self::open(file, part, *make_codec)? };
        Ok(())
    }

    /// Moves on to `frame` or just past it, or to the end, without giving any samples.
    fn pass_until(&mut self, frame: u64) -> Result<(), Error> {
        let mut scratch = vec![Vec::new(); self.channels];
        let passed = guarded(|| {
            while self.position < frame && (self.skim_packet()? || self.read_packet(&mut scratch)?) {
                for channel in scratch.iter_mut() {
                    channel.clear();
                }
            }
            Ok(())
        });
        passed.unwrap_or_else(|| Err(self.container.file.fault(GAVE_UP)))
    }

    /// Counts the next packet by its duration, if that can be trusted.
    fn skim_packet(&mut self) -> Result<bool, Error> {
        if !self.travel.can_skim || self.offset.is_none() {
            return Ok(false);
        }
        self.read_ahead(TAIL_PACKETS + 1)?;
        let Some(packet) = self.queue.front().filter(|_| self.queue.len() > TAIL_PACKETS) else { return Ok(false) };
        let is_padding = self.link.unpadded.as_ref().is_some_and(|unpadded| self.end_of(packet) > unpadded.end);
        if is_padding {
            return Ok(false);
        }
        // Round damage, or a change of format, only decoding tells how many frames there are.
        let is_in_step = self.start_of(packet) == Some(self.position as i64) || packet.dur.get() == 0;
        if !is_in_step && !self.is_at_mp3_join() || (self.link.is_mp3() && mp3_format(packet) != self.mp3_format) {
            self.travel.can_skim = false;
            return Ok(false);
        }
        self.position += self.hole_before(packet)? + packet.dur.get();
        self.queue.pop_front();
        self.warm_ups = WARM_UP_PACKETS;
        Ok(true)
    }

    /// The padding of the first of joined MP3 files is trimmed, and so leaves a hole that is no damage.
    fn is_at_mp3_join(&self) -> bool {
        self.link.is_mp3() && self.link.track.num_frames == Some(self.position)
    }

    /// The frame on which a packet's sound starts.
    fn start_of(&self, packet: &Packet) -> Option<i64> {
        Some(packet.pts.get().saturating_add(packet.trim_start.get() as i64).saturating_add(self.offset?))
    }

    /// The timestamp on which a packet ends.
    fn end_of(&self, packet: &Packet) -> u64 {
        (packet.pts.get().max(0) as u64).saturating_add(packet.dur.get())
    }

    /// Appends the next frames to `channels`, in the file's own order, and returns `false` at the end.
    pub fn read(&mut self, channels: &mut [Vec<f32>]) -> Result<bool, Error> {
        guarded(|| self.read_packet(channels)).unwrap_or_else(|| Err(self.container.file.fault(GAVE_UP)))
    }

    fn read_packet(&mut self, channels: &mut [Vec<f32>]) -> Result<bool, Error> {
        let Some(mut packet) = self.next_packet()? else { return Ok(false) };
        if self.warm_ups > 0 {
            self.warm_up(&packet)?;
            return Ok(true);
        }
        let frames = self.decode(&mut packet)?;
        if frames == 0 {
            return Ok(true);
        }
        if let Some(goal) = self.jumped_for.take() {
            self.position = self.start_of(&packet).unwrap_or(0).max(0) as u64;
            if self.position > goal {
                return self.give_up_jumping().map(|()| true);
            }
        }
        if self.offset.is_none() {
            let start = packet.pts.get().saturating_add(packet.trim_start.get() as i64);
            self.offset = Some((self.position as i64).saturating_sub(start));
            self.mp3_format = mp3_format(&packet);
        }
        let hole = self.hole_before(&packet)?;
        if hole > 0 && self.link.track.num_frames != Some(self.position) {
            self.warn("it is damaged, and has a hole of silence");
        }
        for (channel, plane) in channels.iter_mut().zip(&self.planes) {
            channel.resize(channel.len() + hole as usize, 0.0);
            channel.extend_from_slice(plane);
        }
        self.position += hole + frames as u64;
        Ok(true)
    }

    /// Decodes a packet only for what that leaves in the codec, and counts it by its duration.
    fn warm_up(&mut self, packet: &Packet) -> Result<(), Error> {
        if self.warm_ups == WARM_UP_PACKETS {
            self.link.codec.reset();
        }
        self.warm_ups -= 1;
        let _ = self.link.codec.decode(packet, &mut self.planes);
        let left = self.link.unpadded.as_ref().map_or(u64::MAX, |own| own.end.saturating_sub(packet.pts.get() as u64));
        self.position += self.hole_before(packet)? + packet.dur.get().min(left);
        Ok(())
    }

    /// Leaves the packet's sound in `planes`, and returns how many frames that is.
    fn decode(&mut self, packet: &mut Packet) -> Result<usize, Error> {
        match self.link.codec.decode(packet, &mut self.planes) {
            Ok(rate) if rate != self.sample_rate || self.planes.len() != self.channels => Err(self.changes_format()),
            Ok(_) => Ok(self.unpad(packet)),
            // An MP3 decoder refuses a packet of another format as damaged.
            Err(_) if self.link.is_mp3() && self.has_other_mp3_format(packet) => Err(self.changes_format()),
            // The next packet's timestamp shows the hole.
            Err(Fault::DecodeError(_) | Fault::IoError(_)) => {
                self.warn("it is damaged");
                Ok(0)
            }
            Err(fault) => Err(self.damaged(&fault)),
        }
    }

    /// Whether this packet and the next few agree on a format that is not the file's. Damage only fakes the odd header.
    fn has_other_mp3_format(&mut self, packet: &Packet) -> bool {
        let format = mp3_format(packet);
        self.offset.is_some()
            && format != self.mp3_format
            && self.read_ahead(TAIL_PACKETS).is_ok()
            && self.queue.len() >= TAIL_PACKETS
            && self.queue.iter().all(|next| mp3_format(next) == format)
    }

    /// Returns how many of the packet's frames are left.
    fn unpad(&mut self, packet: &mut Packet) -> usize {
        let frames = self.planes.first().map_or(0, Vec::len);
        let Some(Range { start, end }) = self.link.unpadded else { return frames };
        let [start, end] = [start, end.max(start)]
            .map(|time| time.saturating_sub(packet.pts.get() as u64).min(frames as u64) as usize);
        for plane in &mut self.planes {
            plane.truncate(end);
            plane.drain(..start);
        }
        packet.trim_start = (start as u64).into();
        end - start
    }

    /// Fills the queue with up to `packets` of this link.
    fn read_ahead(&mut self, packets: usize) -> Result<(), Error> {
        while self.queue.len() < packets && self.after_queue.is_none() {
            match self.container.next(&self.link, self.position > 0).map_err(|fault| self.damaged(&fault))? {
                Next::Packet(packet) => {
                    self.last_packet = self.last_packet.end..self.last_packet.end + packet.data.len() as u64;
                    self.queue.push_back(packet);
                }
                other => self.after_queue = Some(other),
            }
        }
        Ok(())
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, Error> {
        loop {
            self.read_ahead(1)?;
            if let Some(packet) = self.queue.pop_front() {
                return Ok(Some(packet));
            } else if !matches!(self.after_queue, Some(Next::Link)) {
                break;
            }
            self.link = self.container.open_link()?;
            self.link.track.num_frames = None;
            self.after_queue = None;
            self.offset = None;
            self.warm_ups = 0;
            self.travel.can_jump = false;
        }
        if self.link.claimed_frames().is_some_and(|frames| self.position < frames) {
            self.breaks_off = true;
            self.warn("it is cut short or damaged, and ends");
        }
        Ok(None)
    }

    /// The frames that were lost ahead of this packet. They become silence, so that the rest keeps its time.
    fn hole_before(&self, packet: &Packet) -> Result<u64, Error> {
        let start = self.start_of(packet).filter(|_| self.link.counts_frames());
        let hole = start.map_or(0, |start| start.saturating_sub(self.position as i64).max(0) as u64);
        if hole > LONGEST_HOLE_S * u64::from(self.sample_rate) {
            return Err(self.damaged(&"its timestamps jump"));
        }
        Ok(hole)
    }

    fn warn(&mut self, what: &str) {
        self.warning.get_or_insert(format!("{what} at {:.2} s", self.position as f64 / f64::from(self.sample_rate)));
    }

    fn changes_format(&self) -> Error {
        self.container.file.fault(format!("its sample rate or channels change at frame {}", self.position))
    }

    fn damaged(&self, fault: &dyn std::fmt::Display) -> Error {
        self.container.file.fault(format!("it is damaged after frame {} ({fault})", self.position))
    }
}

/// An MP3 packet's version and rate, and whether it is mono.
fn mp3_format(packet: &Packet) -> Option<[u8; 3]> {
    let &[_, version, rate, mode] = packet.data.first_chunk()?;
    Some([version & 0x18, rate & 0x0c, u8::from(mode >> 6 == 3)])
}
