//! Which clips are in memory, and for whom. Reading them is someone else's job.

mod held;
mod media;
mod report;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tonegraph_graph::{Clip, WeakClip};
use tonegraph_mixer_model::Name;

use self::held::HeldClips;
pub use self::media::{ClipSize, LoadJob, Media, resolve_path};
pub use self::report::MemoryReport;
use crate::error::SoundError;
use crate::events::EventKind;

pub(crate) enum ClipState {
    Unloaded,
    Loading,
    Ready(Arc<Media>),
    Failed(String),
}

struct Slot {
    job: LoadJob,
    groups: BTreeSet<Name>,
    state: ClipState,
    /// While it is loading, what the budget has set aside for it.
    reserved: usize,
}

/// A clip that is to be read.
#[derive(Clone, Copy)]
pub struct ClipRequest(usize);

#[derive(Default)]
struct Group {
    /// The numbers of its slots.
    members: Vec<usize>,
    is_loaded: bool,
}

/// Every clip that a sound names. One is in memory while any of its groups is loaded.
pub struct ClipBank {
    sweeps: VecDeque<Sweep>,
    slots: Vec<Slot>,
    numbers: BTreeMap<LoadJob, usize>,
    groups: BTreeMap<Name, Group>,
    /// The loaded groups that have yet to be reported ready.
    awaited: BTreeSet<Name>,
    /// The slots that nobody has been asked to read.
    requests: Vec<ClipRequest>,
    /// The slots that are loading.
    unfinished: BTreeSet<usize>,
    /// What it has let go of. Freeing that takes time, so it is left to whoever holds no lock.
    discarded: Vec<Arc<Media>>,
    /// What is ready or reserved.
    bytes: usize,
    /// How many slots hold each clip that is ready, by its address.
    holders: FxHashMap<usize, usize>,
    /// The clips that it has let go of, with their bytes, by their address. A play may still hold one.
    unloaded: FxHashMap<usize, (WeakClip, usize)>,
    /// The slots that lack room only because unloaded clips hold it, with the bytes that each needs. One is still loading
    /// while those clips are fading out, and has failed while they play on.
    crowded_out: BTreeMap<usize, usize>,
    /// The clips of the nodes in each sound's graphs, by the sound's name and level.
    of_graphs: BTreeMap<(Name, Option<Name>), Vec<Clip>>,
    pub(crate) budget: Option<usize>,
    /// A clip has been loaded since this was last cleared.
    pub(crate) has_grown: bool,
    pub(crate) news: Vec<EventKind>,
}

/// A group that has been loaded or unloaded, and how many of its clips have followed.
struct Sweep {
    group: Name,
    done: usize,
}

const CLIPS_PER_SWEEP: usize = 32;

impl Default for ClipBank {
    fn default() -> Self {
        Self {
            sweeps: VecDeque::new(),
            slots: Vec::new(),
            numbers: BTreeMap::new(),
            groups: [(Self::RESIDENT.into(), Group { members: Vec::new(), is_loaded: true })].into(),
            unfinished: BTreeSet::new(),
            awaited: BTreeSet::new(),
            requests: Vec::new(),
            discarded: Vec::new(),
            bytes: 0,
            holders: FxHashMap::default(),
            unloaded: FxHashMap::default(),
            crowded_out: BTreeMap::new(),
            of_graphs: BTreeMap::new(),
            budget: None,
            has_grown: false,
            news: Vec::new(),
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
            self.slots.push(Slot { job, groups: BTreeSet::new(), state: ClipState::Unloaded, reserved: 0 });
            self.slots.len() - 1
        });
        let own = self.groups.entry(group.clone()).or_default();
        if self.slots[number].groups.insert(group.clone()) {
            own.members.push(number);
        }
        if own.is_loaded {
            self.request(number);
        }
        number
    }

    /// Counts the clips that a sound's sources and effects have loaded, in place of any that it had.
    pub(crate) fn hold_for_graphs(&mut self, sound: &Name, level: Option<Name>, clips: Vec<Clip>) {
        let key = (sound.clone(), level);
        self.of_graphs.remove(&key);
        self.of_graphs.extend((!clips.is_empty()).then_some((key, clips)));
    }

    fn request(&mut self, number: usize) {
        if let ClipState::Unloaded | ClipState::Failed(_) = self.slots[number].state {
            self.read(number);
        }
    }

    fn read(&mut self, number: usize) {
        self.set_state(number, ClipState::Loading);
        self.requests.push(ClipRequest(number));
        for group in self.slots[number].groups.iter().filter(|group| self.groups[*group].is_loaded) {
            self.awaited.insert(group.clone());
        }
    }

    pub(crate) fn state(&self, number: usize) -> &ClipState {
        &self.slots[number].state
    }

    fn check_group(&self, name: &str) -> Result<Name, SoundError> {
        let group = Name::from(name);
        if self.groups.get(&group).is_some_and(|group| !group.members.is_empty()) {
            return Ok(group);
        }
        let known = self.groups.iter().filter(|(_, group)| !group.members.is_empty());
        Err(SoundError::unknown("group", name, known.map(|(name, _)| name)))
    }

    /// Asks for a group's clips. Loading a group again tries its failed clips again.
    pub fn load(&mut self, group: &str) -> Result<(), SoundError> {
        self.exchange(None, Some(self.check_group(group)?));
        Ok(())
    }

    /// Lets go of a group's clips. A play holds on to its own until it ends.
    pub fn unload(&mut self, group: &str) -> Result<(), SoundError> {
        self.exchange(Some(self.check_group(group)?), None);
        Ok(())
    }

    /// Unloads one group and loads another, keeping the clips that they share. [`sweep`](Self::sweep) does the work.
    pub(crate) fn exchange(&mut self, old: Option<Name>, new: Option<Name>) {
        if let Some(name) = old
            && let Some(group) = self.groups.get_mut(&name)
        {
            group.is_loaded = false;
            self.awaited.remove(&name);
            self.sweeps.push_back(Sweep { group: name, done: 0 });
        }
        if let Some(name) = new {
            self.groups.entry(name.clone()).or_default().is_loaded = true;
            self.awaited.insert(name.clone());
            self.sweeps.push_back(Sweep { group: name, done: 0 });
        }
    }

    /// Asks for, or lets go of, a few clips of the groups that have been loaded or unloaded. Returns whether there were any.
    ///
    /// It takes a few at a time, so that a level of any size holds the engine's lock only briefly.
    pub fn sweep(&mut self) -> bool {
        let Some(Sweep { group, done }) = self.sweeps.pop_front() else { return false };
        let Group { members, is_loaded } = &self.groups[&group];
        let is_loaded = *is_loaded;
        let numbers: Vec<usize> = members[done..].iter().copied().take(CLIPS_PER_SWEEP).collect();
        if done + numbers.len() < members.len() {
            self.sweeps.push_front(Sweep { group, done: done + numbers.len() });
        }
        for number in numbers {
            if is_loaded {
                self.request(number);
            } else if !self.slots[number].groups.iter().any(|group| self.groups[group].is_loaded) {
                self.set_state(number, ClipState::Unloaded);
            }
        }
        if self.sweeps.is_empty() {
            self.unloaded.retain(|_, (clip, _)| clip.is_alive());
            self.announce();
        }
        true
    }

    /// Changes a slot's state, and keeps the count of memory.
    fn set_state(&mut self, number: usize, state: ClipState) {
        self.crowded_out.remove(&number);
        if let ClipState::Loading = state {
            self.unfinished.insert(number);
        } else {
            self.unfinished.remove(&number);
        }
        let slot = &mut self.slots[number];
        self.bytes -= std::mem::take(&mut slot.reserved);
        if let ClipState::Ready(new) = &state {
            self.bytes += new.bytes();
            *self.holders.entry(new.clip.address()).or_default() += 1;
        }
        let earlier = std::mem::replace(&mut slot.state, state);
        if let ClipState::Ready(old) = earlier {
            self.bytes -= old.bytes();
            let address = old.clip.address();
            let holders = self.holders.entry(address).or_default();
            *holders -= 1;
            if *holders == 0 {
                self.holders.remove(&address);
                self.unloaded.insert(address, (old.clip.downgrade(), old.clip.bytes()));
            }
            self.discarded.push(old);
        }
    }

    /// Takes what it has let go of, for the caller to free.
    pub fn take_discarded(&mut self) -> Vec<Arc<Media>> {
        std::mem::take(&mut self.discarded)
    }

    fn holds(&self, address: usize) -> bool {
        self.holders.contains_key(&address)
    }

    /// The clips outside the bank that count against the budget: those of nodes, and those that plays hold on to.
    ///
    /// It is empty if there is no budget, since finding them takes a search.
    fn held_outside(&self, node_clips: &[Clip]) -> HeldClips {
        if self.budget.is_some() { self.all_held_outside(node_clips) } else { HeldClips::default() }
    }

    fn all_held_outside(&self, node_clips: &[Clip]) -> HeldClips {
        let mut held = self.held_by_nodes(node_clips);
        for (address, bytes) in self.unloaded() {
            held.insert(address, bytes);
        }
        held
    }

    fn held_by_nodes(&self, node_clips: &[Clip]) -> HeldClips {
        let mut held = HeldClips::default();
        let clips = node_clips.iter().chain(self.of_graphs.values().flatten());
        for clip in clips.filter(|clip| !self.holds(clip.address())) {
            held.insert(clip.address(), clip.bytes());
        }
        held
    }

    /// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
    ///
    /// The others wait for fades to end. Those that `lasting`, the clips of the plays that go on, leave no room for fail for now.
    pub(crate) fn retry_crowded_out<'a>(
        &mut self,
        node_clips: &[Clip],
        lasting: impl Iterator<Item = &'a Clip>,
    ) -> bool {
        let mut held = self.held_by_nodes(node_clips);
        // A clip that was never the bank's is the program's own.
        for clip in lasting.filter(|clip| self.unloaded.contains_key(&clip.address()) && !self.holds(clip.address())) {
            held.insert(clip.address(), clip.bytes());
        }
        self.fail_crowded_out_beyond(self.room_beside(&held));

        let mut room = self.room(node_clips);
        let mut has_asked = false;
        for (number, bytes) in self.crowded_out.clone() {
            if bytes <= room {
                room -= bytes;
                self.read(number);
                has_asked = true;
            }
        }
        has_asked
    }

    /// The address and the bytes of each clip that it has let go of, and that something still holds.
    fn unloaded(&self) -> impl Iterator<Item = (usize, usize)> {
        let alive = self.unloaded.iter().filter(|&(&address, (clip, _))| clip.is_alive() && !self.holds(address));
        alive.map(|(&address, &(_, bytes))| (address, bytes))
    }

    /// Whether a job's clip is in memory.
    pub fn is_ready(&self, job: &LoadJob) -> bool {
        self.numbers.get(job).is_some_and(|&number| matches!(self.slots[number].state, ClipState::Ready(_)))
    }

    /// How many more bytes of clips the budget allows.
    pub fn room(&self, node_clips: &[Clip]) -> usize {
        self.room_beside(&self.held_outside(node_clips))
    }

    fn room_beside(&self, outside: &HeldClips) -> usize {
        self.budget.map_or(usize::MAX, |budget| budget.saturating_sub(self.bytes + outside.bytes()))
    }

    /// Whether any clip is being read, or is about to be.
    pub(crate) fn is_loading(&self) -> bool {
        let is_read =
            |&number: &usize| matches!(self.slots[number].state, ClipState::Loading) && !self.waits_for_room(number);
        !self.sweeps.is_empty() || self.awaited.iter().any(|group| self.groups[group].members.iter().rev().any(is_read))
    }

    /// Whether any clip waits for unloaded ones to be freed.
    pub fn is_waiting_for_room(&self) -> bool {
        self.crowded_out.keys().any(|&number| self.waits_for_room(number))
    }

    pub(crate) fn waits_for_room(&self, number: usize) -> bool {
        self.crowded_out.contains_key(&number) && matches!(self.slots[number].state, ClipState::Loading)
    }

    /// The clips that are wanted, and that nobody has been asked to read.
    pub fn take_requests(&mut self) -> Vec<ClipRequest> {
        std::mem::take(&mut self.requests)
    }

    /// The clips that are being read, whoever was asked to.
    pub fn unfinished(&self) -> Vec<ClipRequest> {
        self.unfinished
            .iter()
            .filter(|&&number| !self.waits_for_room(number))
            .map(|&number| ClipRequest(number))
            .collect()
    }

    /// The file of a request, if that is still wanted.
    pub fn job(&self, ClipRequest(number): ClipRequest) -> Option<LoadJob> {
        let slot = &self.slots[number];
        matches!(slot.state, ClipState::Loading).then(|| slot.job.clone())
    }

    /// Has a file read again, if it is in memory.
    pub fn renew(&mut self, path: &Path) {
        for is_stream in [false, true] {
            let job = LoadJob { path: path.into(), is_stream };
            let number = self.numbers.get(&job).copied();
            if let Some(number) = number.filter(|&number| !matches!(self.slots[number].state, ClipState::Unloaded)) {
                self.set_state(number, ClipState::Loading);
                self.requests.push(ClipRequest(number));
            }
        }
    }

    /// Supplies a clip for a path, so that no file is read for it.
    pub fn supply(&mut self, path: &str, clip: Clip, node_clips: &[Clip]) {
        let job = LoadJob { path: resolve_path(Path::new(""), path), is_stream: false };
        let number = self.register(job.clone(), &Self::RESIDENT.into());
        self.set_state(number, ClipState::Loading);
        self.requests.retain(|request| request.0 != number);
        if self.reserve(&job, ClipSize { bytes: clip.bytes(), address: Some(clip.address()) }, node_clips) {
            self.finish(&job, Ok(Media { clip, stream: None }));
        }
    }

    fn loading(&self, job: &LoadJob) -> Option<usize> {
        self.numbers.get(job).copied().filter(|&number| matches!(self.slots[number].state, ClipState::Loading))
    }

    /// Sets memory aside for a job's clip, and returns whether that is to be read. If it doesn't fit, the job has failed.
    pub fn reserve(&mut self, job: &LoadJob, size: ClipSize, node_clips: &[Clip]) -> bool {
        let Some(number) = self.loading(job) else { return false };
        self.set_state(number, ClipState::Loading);
        let mut outside = self.held_outside(node_clips);
        let is_counted_already = size.address.and_then(|address| outside.remove(address)).is_some();
        if !is_counted_already && size.bytes > self.room_beside(&outside) {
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
    fn fail_crowded_out_beyond(&mut self, mut room: usize) {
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

    /// Takes the outcome of a job, unless its clip is no longer wanted.
    pub fn finish(&mut self, job: &LoadJob, outcome: Result<Media, String>) {
        let Some(number) = self.loading(job) else { return };
        match &outcome {
            // It was unloaded and asked for again while it was being read, and the later job has yet to find room.
            Ok(media) if media.bytes() > self.slots[number].reserved => return,
            Ok(_) => self.has_grown = true,
            Err(cause) => self.news.push(EventKind::clip_failed(job.path.display().to_string(), cause.clone())),
        }
        self.set_state(number, outcome.map(Arc::new).map_or_else(ClipState::Failed, ClipState::Ready));
        self.announce();
    }

    fn announce(&mut self) {
        if !self.sweeps.is_empty() {
            return;
        }
        // From the back, where the next one that is still loading usually is.
        let is_loading = |&number: &usize| matches!(self.slots[number].state, ClipState::Loading);
        for group in self.awaited.extract_if(.., |group| !self.groups[group].members.iter().rev().any(is_loading)) {
            self.news.push(match group.strip_prefix(Self::LEVEL_PREFIX) {
                Some(level) => EventKind::LevelReady { level: level.into() },
                None => EventKind::GroupReady { group },
            });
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
                ClipState::Unloaded => "not loaded".into(),
                ClipState::Loading => "loading".into(),
                ClipState::Failed(cause) => format!("failed: {cause}"),
                ClipState::Ready(media) => {
                    let Media { clip, stream } = &**media;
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

    /// Who holds how much.
    pub fn report(&self, node_clips: &[Clip]) -> MemoryReport {
        let nodes = self.held_by_nodes(node_clips).bytes();
        let outside = self.all_held_outside(node_clips);
        let reserved: usize = self.slots.iter().map(|slot| slot.reserved).sum();
        let mut report = MemoryReport {
            nodes,
            unloaded: outside.bytes() - nodes,
            clips: self.bytes - reserved + outside.bytes(),
            budget: self.budget,
            ..MemoryReport::default()
        };
        for slot in &self.slots {
            let ClipState::Ready(media) = &slot.state else { continue };
            if let Some(stream) = &media.stream {
                report.streams.insert(slot.job.path.clone(), stream.bytes());
                continue;
            }
            for group in slot.groups.iter().filter(|group| self.groups[*group].is_loaded) {
                *report.groups.entry(group.clone()).or_default() += media.bytes();
            }
        }
        report
    }
}
