//! Which clips are in memory, and for whom. Reading them is someone else's job.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tonegraph_graph::{Clip, WeakClip};
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Feed;

use crate::{EventKind, HeldClips};

/// A path as a file in `folder` wrote it.
pub fn resolve_path(folder: &Path, written: &str) -> PathBuf {
    folder.join(written.replace('\\', "/")).components().filter(|part| *part != Component::CurDir).collect()
}

/// A file that is decoded as it plays.
pub trait Stream: Send + Sync {
    /// Its length.
    fn frames(&self) -> usize;

    /// Its loop points, or all of it.
    fn loop_frames(&self) -> Range<usize>;

    /// The memory that it and its open feeds hold.
    fn bytes(&self) -> usize;

    /// What it counts for against the budget of decoded clips.
    fn budgeted_bytes(&self) -> usize {
        0
    }

    /// Starts decoding from a frame.
    fn open(self: Arc<Self>, start: usize, repeat: Option<Range<usize>>) -> Feed;
}

/// Something that can be played.
#[derive(Clone)]
pub struct Media {
    /// The samples or, for a stream, only their format.
    pub clip: Clip,
    /// Where the samples come from, if they aren't in memory.
    pub stream: Option<Arc<dyn Stream>>,
}

impl Media {
    pub(crate) fn frames(&self) -> usize {
        self.stream.as_ref().map_or(self.clip.frames(), |stream| stream.frames())
    }

    pub(crate) fn loop_frames(&self) -> Range<usize> {
        self.stream.as_ref().map_or_else(|| self.clip.loop_frames(), |stream| stream.loop_frames())
    }

    fn bytes(&self) -> usize {
        self.stream.as_ref().map_or(self.clip.bytes(), |stream| stream.budgeted_bytes())
    }
}

/// What a clip will take, as far as is known before it is decoded.
#[derive(Clone, Copy, Default)]
pub struct ClipSize {
    /// Its samples' memory.
    pub bytes: usize,
    /// Its [`Clip::address`], if something else holds it already.
    pub address: Option<usize>,
}

/// A file to read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadJob {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it is to be streamed, and not decoded whole.
    pub is_stream: bool,
}

/// Who holds the memory of clips and streams, in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MemoryReport {
    /// Each loaded group's decoded clips. A clip that two groups share is in both.
    pub groups: BTreeMap<Name, usize>,
    /// The clips of nodes, such as a convolution's response, that no loaded group has too.
    pub nodes: usize,
    /// The clips that have been unloaded, and that plays still hold.
    pub unloaded: usize,
    /// All decoded clips, each counted once.
    pub clips: usize,
    /// Each stream's buffers.
    pub streams: BTreeMap<PathBuf, usize>,
    /// The smaller of the setting and the profile's budget.
    pub budget: Option<usize>,
}

pub(crate) enum State {
    Unloaded,
    Loading,
    Ready(Media),
    Failed(String),
}

struct Slot {
    job: LoadJob,
    groups: BTreeSet<Name>,
    state: State,
    /// While it is loading, what the budget has set aside for it.
    reserved: usize,
}

/// Every clip that a sound names. One is in memory while any of its groups is loaded.
pub struct ClipBank {
    slots: Vec<Slot>,
    numbers: BTreeMap<LoadJob, usize>,
    /// Each loaded group, and whether it has yet to be reported ready.
    loaded: BTreeMap<Name, bool>,
    jobs: Vec<LoadJob>,
    /// What is ready or reserved.
    bytes: usize,
    /// How many slots hold each clip that is ready, by its address.
    holders: FxHashMap<usize, usize>,
    /// The clips that it has let go of, with their bytes, by their address. A play may still hold one.
    unloaded: FxHashMap<usize, (WeakClip, usize)>,
    /// The slots that lack room only because unloaded clips hold it, with the bytes that each needs. One is still loading
    /// while those clips are fading out, and has failed while they play on.
    crowded_out: BTreeMap<usize, usize>,
    pub(crate) budget: Option<usize>,
    /// A clip has been loaded since this was last cleared.
    pub(crate) has_grown: bool,
    pub(crate) news: Vec<EventKind>,
}

impl Default for ClipBank {
    fn default() -> Self {
        let (slots, numbers, jobs, news) = Default::default();
        Self {
            slots,
            numbers,
            loaded: [(Self::RESIDENT.into(), false)].into(),
            jobs,
            bytes: 0,
            holders: FxHashMap::default(),
            unloaded: FxHashMap::default(),
            crowded_out: BTreeMap::new(),
            budget: None,
            has_grown: false,
            news,
        }
    }
}

impl ClipBank {
    /// The group of sounds that name none. It is loaded from the start.
    pub const RESIDENT: &str = "resident";
    const LEVEL_PREFIX: &str = "level/";

    /// The group of a level's own sounds.
    pub(crate) fn group_of(level: &Name) -> Name {
        format!("{}{level}", Self::LEVEL_PREFIX).into()
    }

    pub(crate) fn register(&mut self, job: LoadJob, group: &Name) -> usize {
        let number = *self.numbers.entry(job.clone()).or_insert_with(|| {
            self.slots.push(Slot { job, groups: BTreeSet::new(), state: State::Unloaded, reserved: 0 });
            self.slots.len() - 1
        });
        self.slots[number].groups.insert(group.clone());
        if let Some(is_awaited) = self.loaded.get_mut(group) {
            *is_awaited = true;
            self.request(number);
        }
        number
    }

    fn request(&mut self, number: usize) {
        let slot = &mut self.slots[number];
        if let State::Unloaded | State::Failed(_) = slot.state {
            slot.state = State::Loading;
            self.jobs.push(slot.job.clone());
        }
    }

    pub(crate) fn state(&self, number: usize) -> &State {
        &self.slots[number].state
    }

    pub(crate) fn groups(&self) -> BTreeSet<&Name> {
        self.slots.iter().flat_map(|slot| &slot.groups).collect()
    }

    /// Loading a group again tries its failed clips again.
    pub(crate) fn load(&mut self, group: Name) {
        let members: Vec<_> =
            (0..self.slots.len()).filter(|&number| self.slots[number].groups.contains(&group)).collect();
        members.into_iter().for_each(|number| self.request(number));
        self.loaded.insert(group, true);
        self.announce();
    }

    /// A voice that is playing a clip holds on to it until it ends.
    pub(crate) fn unload(&mut self, group: &str) {
        self.loaded.remove(group);
        self.drop_unwanted();
    }

    /// Unloads one group and loads another, keeping the clips that they share.
    pub(crate) fn exchange(&mut self, old: Option<Name>, new: Option<Name>) {
        old.into_iter().for_each(|old| _ = self.loaded.remove(&old));
        new.into_iter().for_each(|new| self.load(new));
        self.drop_unwanted();
    }

    fn drop_unwanted(&mut self) {
        self.unloaded.retain(|_, (clip, _)| clip.is_alive());
        for number in 0..self.slots.len() {
            if !self.slots[number].groups.iter().any(|group| self.loaded.contains_key(group)) {
                self.set_state(number, State::Unloaded);
            }
        }
        self.jobs.retain(|job| matches!(self.slots[self.numbers[job]].state, State::Loading));
    }

    /// Changes a slot's state, and keeps the count of memory.
    fn set_state(&mut self, number: usize, state: State) {
        self.crowded_out.remove(&number);
        let slot = &mut self.slots[number];
        self.bytes -= std::mem::take(&mut slot.reserved);
        if let State::Ready(new) = &state {
            self.bytes += new.bytes();
            *self.holders.entry(new.clip.address()).or_default() += 1;
        }
        if let State::Ready(old) = std::mem::replace(&mut slot.state, state) {
            self.bytes -= old.bytes();
            let address = old.clip.address();
            let holders = self.holders.entry(address).or_default();
            *holders -= 1;
            if *holders == 0 {
                self.holders.remove(&address);
                self.unloaded.insert(address, (old.clip.downgrade(), old.clip.bytes()));
            }
        }
    }

    pub(crate) fn holds(&self, address: usize) -> bool {
        self.holders.contains_key(&address)
    }

    pub(crate) fn has_unloaded(&self, address: usize) -> bool {
        self.unloaded.contains_key(&address)
    }

    /// The address and the bytes of each clip that it has let go of, and that something still holds.
    pub(crate) fn unloaded(&self) -> impl Iterator<Item = (usize, usize)> {
        let alive = self.unloaded.iter().filter(|&(&address, (clip, _))| clip.is_alive() && !self.holds(address));
        alive.map(|(&address, &(_, bytes))| (address, bytes))
    }

    /// Whether a job's clip is in memory.
    pub fn is_ready(&self, job: &LoadJob) -> bool {
        self.numbers.get(job).is_some_and(|&number| matches!(self.slots[number].state, State::Ready(_)))
    }

    /// How many more bytes of clips the budget allows.
    pub fn room(&self, outside: &HeldClips) -> usize {
        self.budget.map_or(usize::MAX, |budget| budget.saturating_sub(self.bytes + outside.bytes()))
    }

    /// Whether any clip is being read, or is about to be.
    pub(crate) fn is_loading(&self) -> bool {
        let is_read =
            |(number, slot): (usize, &Slot)| matches!(slot.state, State::Loading) && !self.waits_for_room(number);
        self.loaded.values().any(|&is_awaited| is_awaited) && self.slots.iter().enumerate().rev().any(is_read)
    }

    /// Whether any clip waits for unloaded ones to be freed.
    pub fn is_waiting_for_room(&self) -> bool {
        self.crowded_out.keys().any(|&number| self.waits_for_room(number))
    }

    pub(crate) fn waits_for_room(&self, number: usize) -> bool {
        self.crowded_out.contains_key(&number) && matches!(self.slots[number].state, State::Loading)
    }

    /// The files that are wanted and that nobody has been asked to read.
    pub fn take_jobs(&mut self) -> Vec<LoadJob> {
        std::mem::take(&mut self.jobs)
    }

    /// Has a file read again, if it is in memory.
    pub fn renew(&mut self, path: &Path) {
        for is_stream in [false, true] {
            let job = LoadJob { path: path.into(), is_stream };
            let number = self.numbers.get(&job).copied();
            if let Some(number) = number.filter(|&number| !matches!(self.slots[number].state, State::Unloaded)) {
                self.set_state(number, State::Loading);
                self.jobs.push(job);
            }
        }
    }

    /// Supplies a clip for a path, so that no file is read for it.
    pub fn supply(&mut self, path: &str, clip: Clip, outside: &mut HeldClips) {
        let job = LoadJob { path: resolve_path(Path::new(""), path), is_stream: false };
        let number = self.register(job.clone(), &Self::RESIDENT.into());
        self.set_state(number, State::Loading);
        self.jobs.retain(|other| *other != job);
        if self.reserve(&job, ClipSize { bytes: clip.bytes(), address: Some(clip.address()) }, outside) {
            self.finish(&job, Ok(Media { clip, stream: None }));
        }
    }

    fn awaited(&self, job: &LoadJob) -> Option<usize> {
        self.numbers.get(job).copied().filter(|&number| matches!(self.slots[number].state, State::Loading))
    }

    /// Sets memory aside for a job's clip, and returns whether that is to be read. If it doesn't fit, the job has failed.
    pub fn reserve(&mut self, job: &LoadJob, size: ClipSize, outside: &mut HeldClips) -> bool {
        let Some(number) = self.awaited(job) else { return false };
        self.set_state(number, State::Loading);
        let is_counted_already = size.address.and_then(|address| outside.remove(address)).is_some();
        if !is_counted_already && size.bytes > self.room(outside) {
            let unloaded_bytes: usize = self.unloaded().map(|(_, bytes)| bytes).sum();
            let lasting_bytes = self.bytes + outside.bytes().saturating_sub(unloaded_bytes);
            if lasting_bytes + size.bytes <= self.budget.unwrap_or_default() {
                self.crowded_out.insert(number, size.bytes);
            } else {
                self.fail_for_room(number, size.bytes);
            }
            return false;
        }
        self.slots[number].reserved = size.bytes;
        self.bytes += size.bytes;
        true
    }

    fn fail_for_room(&mut self, number: usize, bytes: usize) {
        let job = self.slots[number].job.clone();
        let budget = self.budget.unwrap_or_default();
        self.finish(
            &job,
            Err(format!("{}: its {bytes} bytes don't fit in the budget of {budget}", job.path.display())),
        );
    }

    /// Fails the waiting clips that `room` does not hold. They are still tried again when there is more.
    pub(crate) fn fail_crowded_out_beyond(&mut self, mut room: usize) {
        for (number, bytes) in self.crowded_out.clone() {
            if !self.waits_for_room(number) {
                continue;
            }
            if bytes <= room {
                room -= bytes;
            } else {
                self.fail_for_room(number, bytes);
                self.crowded_out.insert(number, bytes);
            }
        }
    }

    pub(crate) fn has_crowded_out(&self) -> bool {
        !self.crowded_out.is_empty()
    }

    /// Asks again for as many as `room` holds, and returns whether that is any.
    pub(crate) fn retry_crowded_out(&mut self, mut room: usize) -> bool {
        let fits = |_: &usize, bytes: &mut usize| room.checked_sub(*bytes).map(|left| room = left).is_some();
        let fitting: Vec<_> = self.crowded_out.extract_if(.., fits).map(|(number, _)| number).collect();
        for &number in &fitting {
            self.slots[number].state = State::Unloaded;
            self.request(number);
            for group in &self.slots[number].groups {
                if let Some(is_awaited) = self.loaded.get_mut(group) {
                    *is_awaited = true;
                }
            }
        }
        !fitting.is_empty()
    }

    /// Takes the outcome of a job, unless its clip is no longer wanted.
    pub fn finish(&mut self, job: &LoadJob, outcome: Result<Media, String>) {
        let Some(number) = self.awaited(job) else { return };
        match &outcome {
            // It was unloaded and asked for again while it was being read, and the later job has yet to find room.
            Ok(media) if media.bytes() > self.slots[number].reserved => return,
            Ok(_) => self.has_grown = true,
            Err(cause) => self.news.push(EventKind::clip_failed(job.path.display().to_string(), cause.clone())),
        }
        self.set_state(number, outcome.map_or_else(State::Failed, State::Ready));
        self.announce();
    }

    fn announce(&mut self) {
        for (group, is_awaited) in self.loaded.iter_mut().filter(|(_, is_awaited)| **is_awaited) {
            // From the back, where the next one that is still loading usually is.
            *is_awaited =
                self.slots.iter().rev().any(|slot| matches!(slot.state, State::Loading) && slot.groups.contains(group));
            self.news.extend((!*is_awaited).then(|| match group.strip_prefix(Self::LEVEL_PREFIX) {
                Some(level) => EventKind::LevelReady { level: level.into() },
                None => EventKind::GroupReady { group: group.clone() },
            }));
        }
    }

    /// The most bytes that decoded clips may take.
    pub fn budget(&self) -> Option<usize> {
        self.budget
    }

    /// Each clip's file, and how it is doing.
    pub fn list(&self) -> impl Iterator<Item = (&Path, String)> {
        self.slots.iter().map(|slot| {
            let state = match &slot.state {
                State::Unloaded => "not loaded".into(),
                State::Loading => "loading".into(),
                State::Failed(cause) => format!("failed: {cause}"),
                State::Ready(media @ Media { clip, stream }) => {
                    let seconds = media.frames() as f64 / f64::from(clip.sample_rate());
                    format!(
                        "{seconds:.2} s, {}, {} Hz, {}",
                        clip.layout(),
                        clip.sample_rate(),
                        if stream.is_some() { "streamed" } else { "in memory" }
                    )
                }
            };
            (&*slot.job.path, state)
        })
    }

    pub(crate) fn report(&self, of_nodes: HeldClips) -> MemoryReport {
        let nodes = of_nodes.bytes();
        let mut outside = of_nodes;
        for (address, bytes) in self.unloaded() {
            outside.insert(address, bytes);
        }
        let reserved: usize = self.slots.iter().map(|slot| slot.reserved).sum();
        let mut report = MemoryReport {
            nodes,
            unloaded: outside.bytes() - nodes,
            clips: self.bytes - reserved + outside.bytes(),
            budget: self.budget,
            ..MemoryReport::default()
        };
        for slot in &self.slots {
            match &slot.state {
                State::Ready(Media { stream: Some(stream), .. }) => {
                    _ = report.streams.insert(slot.job.path.clone(), stream.bytes())
                }
                State::Ready(media) => {
                    let holders = slot.groups.iter().filter(|group| self.loaded.contains_key(*group));
                    holders.for_each(|group| *report.groups.entry(group.clone()).or_default() += media.bytes());
                }
                _ => {}
            }
        }
        report
    }
}
