//! Which clips are in memory, and for whom. Reading them is someone else's job.

mod budget;
mod claims;
mod held;
mod media;
mod report;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use tonegraph_graph::Clip;
use tonegraph_mixer_model::Name;

use self::budget::{ClipBudget, Room};
pub use self::claims::Audience;
use self::claims::Claims;
pub(crate) use self::claims::{Claim, is_within};
pub use self::media::{ClipSize, Keeping, LoadJob, Media, resolve_path};
pub use self::report::{MemoryReport, Progress};
use crate::error::SoundError;
use crate::events::EventKind;

const CLIPS_PER_SWEEP: usize = 32;

pub(crate) enum ClipState {
    Unloaded,
    Loading,
    Ready(Arc<Media>),
    Failed(String),
}

struct Slot {
    job: LoadJob,
    state: ClipState,
    /// While it is loading, what the budget has set aside for it.
    reserved: usize,
}

/// A clip that is to be read.
#[derive(Clone, Copy)]
pub struct ClipRequest(usize);

/// A step in following a change of group or locale.
enum Sweep {
    /// Asks for a clip, if it is wanted.
    Request(usize),
    /// Lets go of a clip, unless it is wanted.
    Release(usize),
    End,
}

/// Every clip that a sound names. One is in memory while a loaded group has a use for it in the present locale.
#[derive(Default)]
pub struct ClipBank {
    sweeps: VecDeque<Sweep>,
    /// No number is used twice, since a play may outlive its sound.
    slots: BTreeMap<usize, Slot>,
    next_number: usize,
    numbers: BTreeMap<LoadJob, usize>,
    claims: Claims,
    budget: ClipBudget,
    /// The loaded groups that have yet to be reported ready.
    awaited: BTreeSet<Name>,
    /// The slots that nobody has been asked to read.
    requests: Vec<ClipRequest>,
    /// While the locale changes, the slots that plays wait for, and those of them that are to be hurried next.
    hurried: BTreeSet<usize>,
    urgent_requests: Vec<ClipRequest>,
    /// The slots that are loading, and how many have been since there were none.
    unfinished: BTreeSet<usize>,
    batch_size: usize,
    /// What it has let go of. Freeing that takes time, so it is left to whoever holds no lock.
    discarded: Vec<Arc<Media>>,
    /// The slots that lack room only because unloaded clips hold it, with the bytes that each needs. One is still loading
    /// while those clips are fading out, and has failed while they play on.
    crowded_out: BTreeMap<usize, usize>,
    /// A clip has been loaded since this was last cleared.
    pub(crate) has_grown: bool,
    pub(crate) news: Vec<EventKind>,
}

/// What is wanted.
impl ClipBank {
    /// The group of sounds that name none. It is loaded from the start.
    pub const RESIDENT: &str = "resident";
    /// What the group of a level's own sounds is called, ahead of the level's name.
    pub const LEVEL_PREFIX: &str = "level/";

    pub(crate) fn group_of(level: &Name) -> Name {
        format!("{}{level}", Self::LEVEL_PREFIX).into()
    }

    pub(crate) fn register(&mut self, job: LoadJob, claim: Claim) -> usize {
        let number = *self.numbers.entry(job.clone()).or_insert(self.next_number);
        if number == self.next_number {
            self.slots.insert(number, Slot { job, state: ClipState::Unloaded, reserved: 0 });
            self.next_number += 1;
        }
        self.claims.add(number, claim);
        self.request_if_wanted(number);
        number
    }

    /// Undoes [`register`](Self::register).
    pub(crate) fn release(&mut self, number: usize, claim: &Claim) {
        let is_claimed = self.claims.remove(number, claim);
        self.release_unless_wanted(number);
        if !is_claimed && let Some(slot) = self.slots.remove(&number) {
            self.numbers.remove(&slot.job);
        }
        if self.claims.members(&claim.group).is_empty() {
            self.awaited.remove(&claim.group);
        }
        if self.sweeps.is_empty() {
            self.sweeps.push_back(Sweep::End);
        }
    }

    /// Counts the clips that a sound's sources and effects have loaded, in place of any that it had.
    pub(crate) fn hold_for_graphs(&mut self, sound: &Name, level: Option<Name>, clips: Vec<Clip>) {
        let key = (sound.clone(), level);
        self.budget.of_graphs.remove(&key);
        self.budget.of_graphs.extend((!clips.is_empty()).then_some((key, clips)));
    }

    /// Asks for a group's clips. Loading a group again tries its failed clips again.
    pub fn load(&mut self, group: &str) -> Result<(), SoundError> {
        self.exchange(None, Some(self.claims.group(group)?));
        Ok(())
    }

    /// Lets go of a group's clips. A play holds on to its own until it ends.
    pub fn unload(&mut self, group: &str) -> Result<(), SoundError> {
        self.exchange(Some(self.claims.group(group)?), None);
        Ok(())
    }

    /// Unloads one group and loads another, keeping the clips that they share. [`sweep`](Self::sweep) does the work.
    pub(crate) fn exchange(&mut self, old: Option<Name>, new: Option<Name>) {
        if let Some(group) = old {
            self.sweeps.extend(self.claims.members(&group).iter().copied().map(Sweep::Release));
            self.claims.set_loaded(&group, false);
            self.awaited.remove(&group);
        }
        if let Some(group) = new {
            self.sweeps.extend(self.claims.members(&group).iter().copied().map(Sweep::Request));
            self.claims.set_loaded(&group, true);
            self.awaited.insert(group);
        }
        self.sweeps.push_back(Sweep::End);
    }

    /// The same for locales. The old one's clips go first, which makes room.
    pub(crate) fn set_locale(&mut self, locale: Name) {
        self.claims.locale = locale;
        self.hurried.clear();
        self.sweeps.extend(self.claims.localised.iter().copied().map(Sweep::Release));
        self.sweeps.extend(self.claims.localised.iter().copied().map(Sweep::Request));
        self.sweeps.push_back(Sweep::End);
    }

    /// The locale whose clips it holds.
    pub fn locale(&self) -> &Name {
        &self.claims.locale
    }

    /// Asks for, or lets go of, a few clips that a change concerns. Returns whether there were any.
    ///
    /// It takes a few at a time, so that a level of any size holds the engine's lock only briefly.
    pub fn sweep(&mut self) -> bool {
        if self.sweeps.is_empty() {
            return false;
        }
        for _ in 0..CLIPS_PER_SWEEP {
            match self.sweeps.pop_front() {
                Some(Sweep::Request(number)) => self.request_if_wanted(number),
                Some(Sweep::Release(number)) => self.release_unless_wanted(number),
                Some(Sweep::End) | None => {}
            }
        }
        if self.sweeps.is_empty() {
            self.sweeps.shrink_to_fit();
            self.announce();
        }
        true
    }

    fn request_if_wanted(&mut self, number: usize) {
        if matches!(self.state(number), ClipState::Unloaded | ClipState::Failed(_)) && self.claims.is_wanted(number) {
            self.read(number);
        }
    }

    fn release_unless_wanted(&mut self, number: usize) {
        if !self.claims.is_wanted(number) {
            self.set_state(number, ClipState::Unloaded);
        }
    }

    fn read(&mut self, number: usize) {
        self.set_state(number, ClipState::Loading);
        self.requests.push(ClipRequest(number));
        self.awaited.extend(self.claims.wanting(number).cloned());
    }

    fn numbers_of(&self, path: &Path) -> Vec<usize> {
        let job = |keeping| LoadJob { path: path.into(), keeping };
        Keeping::ALL.into_iter().filter_map(|keeping| self.numbers.get(&job(keeping)).copied()).collect()
    }

    /// Has a file read again, if it is wanted.
    pub fn renew(&mut self, path: &Path) {
        for number in self.numbers_of(path) {
            if !matches!(self.state(number), ClipState::Unloaded) {
                self.set_state(number, ClipState::Loading);
                self.requests.push(ClipRequest(number));
            }
        }
    }

    /// Asks again for a file that could not be read, if it is wanted.
    pub fn retry(&mut self, path: &Path) {
        for number in self.numbers_of(path) {
            self.request_if_wanted(number);
        }
    }

    /// Lets go of a file that can no longer be read.
    pub fn withdraw(&mut self, path: &Path) {
        for number in self.numbers_of(path) {
            self.set_state(number, ClipState::Unloaded);
        }
        self.sweeps.push_back(Sweep::End);
    }

    /// Supplies a clip for a path, so that no file is read for it.
    pub fn supply(&mut self, path: &str, clip: Clip, node_clips: &[Clip]) {
        let job = LoadJob { path: resolve_path(Path::new(""), path), keeping: Keeping::Decoded };
        let number = self.register(job.clone(), Claim { group: Self::RESIDENT.into(), audience: Audience::default() });
        self.set_state(number, ClipState::Loading);
        self.requests.retain(|request| request.0 != number);
        if self.reserve(&job, ClipSize { bytes: clip.bytes(), address: Some(clip.address()) }, node_clips) {
            self.finish(&job, Ok(Media { clip, stream: None }));
        }
    }
}

/// What is being read.
impl ClipBank {
    pub(crate) fn state(&self, number: usize) -> &ClipState {
        self.slots.get(&number).map_or(&ClipState::Unloaded, |slot| &slot.state)
    }

    /// Changes a slot's state, and keeps the count of memory.
    fn set_state(&mut self, number: usize, state: ClipState) {
        let Some(slot) = self.slots.get_mut(&number) else { return };
        self.crowded_out.remove(&number);
        if let ClipState::Loading = state {
            self.batch_size = if self.unfinished.is_empty() { 0 } else { self.batch_size };
            self.batch_size += usize::from(self.unfinished.insert(number));
        } else {
            self.unfinished.remove(&number);
        }
        self.budget.bytes -= std::mem::take(&mut slot.reserved);
        if let ClipState::Ready(new) = &state {
            self.budget.hold(new);
        }
        let earlier = std::mem::replace(&mut slot.state, state);
        if let ClipState::Ready(old) = earlier {
            self.budget.let_go(&old);
            self.discarded.push(old);
        }
    }

    /// Takes what it has let go of, for the caller to free.
    pub fn take_discarded(&mut self) -> Vec<Arc<Media>> {
        std::mem::take(&mut self.discarded)
    }

    /// Forgets the unloaded clips that have been freed.
    pub fn forget_freed(&mut self) {
        self.budget.tidy();
    }

    /// Whether a job's clip is in memory.
    pub fn is_ready(&self, job: &LoadJob) -> bool {
        self.numbers.get(job).is_some_and(|&number| matches!(self.state(number), ClipState::Ready(_)))
    }

    /// Whether any clip at all is on its way, even one that takes the place of an edited file's.
    pub fn expects_any(&self) -> bool {
        !self.sweeps.is_empty() || self.unfinished.iter().any(|&number| !self.waits_for_room(number))
    }

    /// Whether any clip of a group that has been asked for is being read, or is about to be.
    pub fn is_loading(&self) -> bool {
        let is_read = |group: &Name| self.unfinished_in(group).any(|number| !self.waits_for_room(number));
        !self.sweeps.is_empty() || self.awaited.iter().any(is_read)
    }

    /// A group's slots that are loading, from the back, where the next such one usually is.
    fn unfinished_in(&self, group: &Name) -> impl Iterator<Item = usize> {
        let span = self.unfinished.first().zip(self.unfinished.last());
        let members = span.map(|(first, last)| self.claims.members(group).range(first..=last).rev());
        members.into_iter().flatten().copied().filter(|number| self.unfinished.contains(number))
    }

    /// Whether any clip of the present locale has yet to arrive.
    pub(crate) fn is_loading_locale(&self) -> bool {
        let is_awaited = |number: &usize| self.claims.localised.contains(number) && !self.waits_for_room(*number);
        !self.sweeps.is_empty() || self.unfinished.iter().any(is_awaited)
    }

    /// Whether a clip of the present locale is on its way. If it is, it goes ahead of the others.
    pub(crate) fn hurry(&mut self, number: usize) -> bool {
        if !self.claims.localised.contains(&number) || !self.claims.is_wanted(number) {
            return false;
        }
        let is_loading = self.unfinished.contains(&number);
        if is_loading && self.hurried.insert(number) {
            self.urgent_requests.push(ClipRequest(number));
        }
        is_loading || (!self.sweeps.is_empty() && matches!(self.state(number), ClipState::Unloaded))
    }

    /// The clips that are wanted, and that nobody has been asked to read.
    pub fn take_requests(&mut self) -> Vec<ClipRequest> {
        std::mem::take(&mut self.requests)
    }

    /// The clips that plays have begun to wait for.
    pub fn take_urgent_requests(&mut self) -> Vec<ClipRequest> {
        std::mem::take(&mut self.urgent_requests)
    }

    /// The clips that are being read, whoever was asked to.
    pub fn unfinished(&self) -> Vec<ClipRequest> {
        self.unfinished.iter().copied().filter(|&number| !self.waits_for_room(number)).map(ClipRequest).collect()
    }

    /// How far it has got with the clips that were last asked for.
    pub fn progress(&self) -> Progress {
        Progress::new(self.batch_size - self.unfinished.len(), self.batch_size)
    }

    /// The file of a request, if that is still wanted.
    pub fn job(&self, ClipRequest(number): ClipRequest) -> Option<LoadJob> {
        self.unfinished.contains(&number).then(|| self.slots[&number].job.clone())
    }

    fn loading(&self, job: &LoadJob) -> Option<usize> {
        self.numbers.get(job).copied().filter(|number| self.unfinished.contains(number))
    }

    /// Takes the outcome of a job, unless its clip is no longer wanted.
    pub fn finish(&mut self, job: &LoadJob, outcome: Result<Media, String>) {
        let Some(number) = self.loading(job) else { return };
        match &outcome {
            // It was unloaded and asked for again while it was being read, and the later job has yet to find room.
            Ok(media) if media.bytes() > self.slots[&number].reserved => return,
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
        let is_ready = |group: &&Name| self.unfinished_in(group).next().is_none();
        let ready: Vec<Name> = self.awaited.iter().filter(is_ready).cloned().collect();
        for group in ready {
            self.awaited.remove(&group);
            self.news.push(match group.strip_prefix(Self::LEVEL_PREFIX) {
                Some(level) => EventKind::LevelReady { level: level.into() },
                None => EventKind::GroupReady { group },
            });
        }
    }
}

/// Room in the budget.
impl ClipBank {
    /// The most bytes that clips may take.
    pub fn budget(&self) -> Option<usize> {
        self.budget.limit
    }

    pub(crate) fn loaded_groups(&self) -> Vec<Name> {
        self.claims.loaded().cloned().collect()
    }

    pub(crate) fn set_budget(&mut self, bytes: Option<usize>) {
        self.budget.limit = bytes;
    }

    /// How many more bytes of clips the budget allows.
    pub fn room(&self, node_clips: &[Clip]) -> usize {
        self.budget.room(node_clips)
    }

    /// Sets memory aside for a job's clip, and returns whether that is to be read. If it doesn't fit, the job has failed.
    pub fn reserve(&mut self, job: &LoadJob, size: ClipSize, node_clips: &[Clip]) -> bool {
        let Some(number) = self.loading(job) else { return false };
        self.set_state(number, ClipState::Loading);
        match self.budget.room_for(size, node_clips) {
            Room::Enough => {
                self.slots.entry(number).and_modify(|slot| slot.reserved = size.bytes);
                self.budget.bytes += size.bytes;
                return true;
            }
            Room::Later => _ = self.crowded_out.insert(number, size.bytes),
            Room::TooLittle => self.fail_for_room(number, size.bytes),
        }
        false
    }

    fn fail_for_room(&mut self, number: usize, bytes: usize) {
        let job = self.slots[&number].job.clone();
        let budget = self.budget.limit.unwrap_or_default();
        let cause = format!("{}: its {bytes} bytes don't fit in the budget of {budget}", job.path.display());
        self.finish(&job, Err(cause));
    }

    /// Asks again for the clips that unloaded ones had left no room for, if they fit now. Returns whether any does.
    ///
    /// The others wait for fades to end. Those that `lasting`, the clips of the plays that go on, leave no room for fail for now.
    pub(crate) fn retry_crowded_out<'a>(
        &mut self,
        node_clips: &[Clip],
        lasting: impl Iterator<Item = &'a Clip>,
    ) -> bool {
        self.fail_crowded_out_beyond(self.budget.room_after_fades(node_clips, lasting));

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

    /// Whether any clip waits for unloaded ones to be freed.
    pub fn is_waiting_for_room(&self) -> bool {
        self.crowded_out.keys().any(|&number| self.waits_for_room(number))
    }

    pub(crate) fn waits_for_room(&self, number: usize) -> bool {
        self.crowded_out.contains_key(&number) && self.unfinished.contains(&number)
    }

    /// Each clip's file, and how it is doing.
    pub fn list(&self) -> impl Iterator<Item = (&Path, String)> {
        self.slots.values().map(|slot| (&*slot.job.path, report::describe(&slot.state, slot.job.keeping)))
    }

    /// Who holds how much.
    pub fn report(&self, node_clips: &[Clip]) -> MemoryReport {
        let nodes = self.budget.held_by_nodes(node_clips).bytes();
        let outside = self.budget.held_outside(node_clips);
        let reserved: usize = self.slots.values().map(|slot| slot.reserved).sum();
        let mut report = MemoryReport {
            nodes,
            unloaded: outside.bytes() - nodes,
            clips: self.budget.bytes - reserved + outside.bytes(),
            budget: self.budget.limit,
            ..MemoryReport::default()
        };
        for (&number, slot) in &self.slots {
            if let ClipState::Ready(media) = &slot.state {
                report.add(&slot.job, media, self.claims.wanting(number).collect());
            }
        }
        report
    }
}
