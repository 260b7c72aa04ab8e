//! Which clips are in memory, and for whom. Reading them is someone else's job.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use tonegraph_graph::Clip;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::Feed;

use crate::EventKind;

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
        self.clip.frames() * self.clip.layout().channels() * size_of::<f32>()
    }
}

/// A file to read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadJob {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it is to be streamed, and not decoded whole.
    pub is_stream: bool,
}

/// Who holds the memory of sounds' clips, in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MemoryReport {
    /// Each loaded group's decoded clips. A clip that two groups share is in both.
    pub groups: BTreeMap<Name, usize>,
    /// All decoded clips, which is what the budget limits.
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
}

/// Every clip that a sound names. One is in memory while any of its groups is loaded.
pub struct ClipBank {
    slots: Vec<Slot>,
    numbers: BTreeMap<LoadJob, usize>,
    /// Each loaded group, and whether it has yet to be reported ready.
    loaded: BTreeMap<Name, bool>,
    jobs: Vec<LoadJob>,
    bytes: usize,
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
            self.slots.push(Slot { job, groups: BTreeSet::new(), state: State::Unloaded });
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
        for slot in
            self.slots.iter_mut().filter(|slot| !slot.groups.iter().any(|group| self.loaded.contains_key(group)))
        {
            if let State::Ready(media) = std::mem::replace(&mut slot.state, State::Unloaded) {
                self.bytes -= media.bytes();
            }
        }
        self.jobs.retain(|job| matches!(self.slots[self.numbers[job]].state, State::Loading));
    }

    pub(crate) fn is_loading(&self) -> bool {
        self.loaded.values().any(|&is_awaited| is_awaited)
    }

    /// The files that are wanted and that nobody has been asked to read.
    pub fn take_jobs(&mut self) -> Vec<LoadJob> {
        std::mem::take(&mut self.jobs)
    }

    /// Has a file read again, if it is in memory.
    pub fn renew(&mut self, path: &Path) {
        for slot in self.slots.iter_mut().filter(|slot| slot.job.path == path && !matches!(slot.state, State::Unloaded))
        {
            if let State::Ready(old) = std::mem::replace(&mut slot.state, State::Loading) {
                self.bytes -= old.bytes();
            }
            self.jobs.push(slot.job.clone());
        }
    }

    /// Supplies a clip for a path, so that no file is read for it.
    pub fn supply(&mut self, path: &str, clip: Clip) {
        let job = LoadJob { path: resolve_path(Path::new(""), path), is_stream: false };
        let number = self.register(job.clone(), &Self::RESIDENT.into());
        if let State::Ready(old) = std::mem::replace(&mut self.slots[number].state, State::Loading) {
            self.bytes -= old.bytes();
        }
        self.jobs.retain(|other| *other != job);
        self.finish(&job, Ok(Media { clip, stream: None }));
    }

    /// Takes the outcome of a job, unless its clip is no longer wanted.
    pub fn finish(&mut self, job: &LoadJob, outcome: Result<Media, String>) {
        let Some(slot) = self.numbers.get(job).map(|&number| &mut self.slots[number]) else { return };
        if !matches!(slot.state, State::Loading) {
            return;
        }
        let outcome =
            outcome.and_then(|media| match self.budget.filter(|&budget| self.bytes + media.bytes() > budget) {
                Some(budget) => Err(format!(
                    "{}: its {} bytes don't fit in the budget of {budget}",
                    job.path.display(),
                    media.bytes()
                )),
                None => Ok(media),
            });
        match &outcome {
            Ok(media) => (self.bytes, self.has_grown) = (self.bytes + media.bytes(), true),
            Err(cause) => self.news.push(EventKind::clip_failed(job.path.display().to_string(), cause.clone())),
        }
        slot.state = outcome.map_or_else(State::Failed, State::Ready);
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

    /// Who holds how much.
    pub fn report(&self) -> MemoryReport {
        let mut report = MemoryReport { clips: self.bytes, budget: self.budget, ..MemoryReport::default() };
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
