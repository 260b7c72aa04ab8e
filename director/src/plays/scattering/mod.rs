//! Plays that have scattered sounds in them.
//!
//! Such a *scattering* has no voices. It keeps its own time, and starts other plays as its *parts*: one for each *call* of a
//! scattered sound, and a *body* for any other layers. The program hears only of the scattering, and its commands are passed on.

mod calls;
pub(crate) mod commands;
mod pace;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tonegraph_graph::Clip;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_scheduler::{Controller, StopReason, Tween};

use self::calls::Scatterer;
use self::pace::{GainFade, Pace};
use super::{Context, Draw, Orders, Play, PlayOrigin, Purpose, VoiceParam, control, reports, sleep, start};
use crate::error::SoundError;
use crate::events::EventKind;
use crate::ids::{EmitterKey, PlayKey, VoiceId};
use crate::library::{Family, Kept, ScatterPick};
use crate::music::Switch;

/// After a stall, a call that is later than this is left out.
const LATEST_S: f64 = 0.25;

/// Time enough for a live engine to hear that a scattering's beat has come. It acts on that news this late offline too.
const NEWS_S: f64 = 0.05;

/// A silent part that waits for the music, and so tells when the time has come.
#[derive(Clone, Copy)]
struct Lookout {
    part: PlayKey,
    on: Switch,
    /// The frame on which it began, and the one on which that is acted on.
    news: Option<[u64; 2]>,
}

#[derive(Clone, Copy)]
enum End {
    /// On its tween's frame.
    Planned(Tween, StopReason),
    /// It lasts until its parts are over, and at least until this frame.
    Begun(u64, StopReason),
}

pub(crate) struct Scattering {
    scatterers: Vec<Scatterer>,
    /// The definitions that it was made from.
    family: Family,
    /// Those that have yet to end.
    parts: Vec<PlayKey>,
    body: Option<VoiceId>,
    /// What has been picked for that.
    kept: Vec<Kept>,
    lookout: Option<Lookout>,
    pace: Pace,
    gain: GainFade,
    /// What the program has set `spatial_blend` and `spread` to.
    spatial: [Option<f32>; 2],
    is_asleep: bool,
    end: Option<End>,
    due: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Scatterings {
    all: FxHashMap<PlayKey, Scattering>,
    /// When each has something to do, with its play's number.
    agenda: BTreeSet<(u64, u64, PlayKey)>,
    /// Those whose lookout has yet to report.
    waiting: BTreeSet<PlayKey>,
}

impl Scatterings {
    pub fn next_frame(&self) -> Option<u64> {
        self.agenda.first().map(|&(frame, ..)| frame)
    }

    pub fn await_reports(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The last frame that a script can be sent for, when reports have been read as far as `heard_until`.
    pub fn script_limit(&self, heard_until: u64, sample_rate: u32) -> Option<u64> {
        self.await_reports().then(|| heard_until + seconds_to_frames(NEWS_S, sample_rate) - 1)
    }

    pub fn position(&self, key: PlayKey, frame: u64) -> Option<f64> {
        Some(self.all.get(&key)?.pace.position_at(frame))
    }

    /// The sounds that a play scatters, and when the next call comes.
    pub fn describe(&self, key: PlayKey, controller: &Controller) -> Option<String> {
        let scattering = self.all.get(&key)?;
        let names: Vec<_> = scattering.scatterers.iter().map(|scatterer| format!("`{}`", scatterer.name())).collect();
        let seconds =
            |due: u64| due.saturating_sub(controller.now()) as f64 / f64::from(controller.settings().sample_rate);
        let next = scattering.due.map_or(String::new(), |due| format!(", next in {:.2} s", seconds(due)));
        Some(format!("it scatters {}{next}", names.join(" and ")))
    }

    pub(super) fn kept(&self, key: PlayKey) -> Vec<Kept> {
        self.all.get(&key).map(|scattering| scattering.kept.clone()).unwrap_or_default()
    }

    pub(super) fn remove(&mut self, key: PlayKey, number: u64) {
        self.waiting.remove(&key);
        if let Some(due) = self.all.remove(&key).and_then(|scattering| scattering.due) {
            self.agenda.remove(&(due, number, key));
        }
    }
}

fn state<'a>(key: PlayKey, context: &'a mut Context<'_>) -> Option<&'a mut Scattering> {
    context.plays.scatterings.all.get_mut(&key)
}

/// Makes a scattering of a play whose record has been filled. Its picks go to its body.
pub(super) fn begin(
    key: PlayKey,
    scattered: Vec<ScatterPick>,
    request: &Play,
    frame: u64,
    context: &mut Context<'_>,
) -> Result<(), SoundError> {
    let record = &context.plays[key];
    let Some(sound) = record.sound.clone() else { return Ok(()) };
    if !matches!(record.purpose, Purpose::Plain | Purpose::Ambience) {
        let cause =
            format!("`{}` is scattered and has no end, so it can't be a track, a stinger or a line", record.label);
        return Err(SoundError::Invalid(cause));
    }
    request.fade_in.map(Tween::check).transpose()?;
    let fade_frames = request.fade_in.and_then(Tween::duration_s).map_or(0, |seconds| context.frames(seconds));
    let mut scattering = Scattering {
        scatterers: Vec::new(),
        family: context.family(&sound),
        parts: Vec::new(),
        body: None,
        kept: Vec::new(),
        lookout: None,
        pace: Pace::standing(frame, record.first_position()),
        gain: GainFade::from_silence(frame, fade_frames),
        spatial: [None; 2],
        is_asleep: false,
        end: None,
        due: None,
    };
    let has_body = scattering.take_picks(key, scattered, frame, context);
    scattering.is_asleep = calls::enter_world(key, &scattering.scatterers, frame, context)?;
    let is_asleep = scattering.is_asleep;
    context.plays[key].is_scattering = true;
    context.plays.scatterings.all.insert(key, scattering);

    if request.on != Switch::Now {
        post_lookout(key, request.on, frame, context);
    } else if is_asleep {
        sleep::announce(key, context);
    } else {
        reports::announce_start(key, frame, context);
    }
    if has_body {
        start_body(key, request.fade_in, frame, context);
    }
    retime(key, frame, context);
    if frame <= context.controller.time() {
        run(key, frame, context);
    }
    Ok(())
}

impl Scattering {
    /// Goes over to what has been picked for its play, on a frame. Returns whether that calls for a body.
    fn take_picks(&mut self, key: PlayKey, scattered: Vec<ScatterPick>, frame: u64, context: &mut Context<'_>) -> bool {
        let sample_rate = context.sample_rate();
        let record = &mut context.plays[key];
        self.kept = record.kept();
        self.kept.extend(scattered.iter().flat_map(|pick| Kept::along(&pick.branch.steps)));
        self.scatterers = scattered.into_iter().filter_map(|pick| Scatterer::new(pick, record, sample_rate)).collect();
        self.skip_to(frame);
        !std::mem::take(&mut record.picks).is_empty()
    }

    /// Leaves out the calls that come before a frame.
    fn skip_to(&mut self, frame: u64) {
        let position = self.pace.position_at(frame);
        for scatterer in &mut self.scatterers {
            scatterer.go_to(position);
        }
    }
}

/// A request for a part, with its owner's values as they are now.
fn part_request(key: PlayKey, what: Play, frame: u64, context: &Context<'_>) -> Play {
    let on =
        context.plays.scatterings.all.get(&key).and_then(|scattering| scattering.lookout).map(|lookout| lookout.on);
    context.plays[key].repeat_request(what, context).at_frame(frame).on(on.unwrap_or_default())
}

/// Gives `None` if the part is refused.
fn start_part(
    key: PlayKey,
    request: &Play,
    orders: Orders,
    emitter: Option<EmitterKey>,
    context: &mut Context<'_>,
) -> Option<VoiceId> {
    let orders = Some(Arc::new(Orders { owner: Some(context.plays.id(key)), ..orders }));
    let origin = PlayOrigin { purpose: context.plays[key].purpose, start: None, emitter, orders };
    let part = start::reserve(request, context);
    state(key, context)?.parts.push(part.key);
    start::start(part, request, origin, context).ok()?.then_some(part)
}

fn post_lookout(key: PlayKey, on: Switch, frame: u64, context: &mut Context<'_>) {
    let Ok(silence) = Clip::new(context.sample_rate(), vec![vec![0.0]]) else { return };
    let request = Play::new(&silence).priority(i32::MIN).at_frame(frame).on(on);
    match start_part(key, &request, Orders::default(), None, context).zip(state(key, context)) {
        Some((part, scattering)) => {
            scattering.lookout = Some(Lookout { part: part.key, on, news: None });
            context.plays.scatterings.waiting.insert(key);
        }
        None => reports::announce_start(key, frame, context),
    }
}

fn start_body(key: PlayKey, fade_in: Option<Tween>, frame: u64, context: &mut Context<'_>) {
    let record = &context.plays[key];
    let Some((sound, position)) = record.sound.as_ref().zip(context.plays.scatterings.position(key, frame)) else {
        return;
    };
    let mut request = part_request(key, Play::of_sound(sound), frame, context);
    request.start_s = position / f64::from(context.sample_rate());
    request.fade_in = fade_in;
    let is_paused = record.is_paused;
    let orders = Orders { draw: Some(Draw::of(key, context)), ..Orders::default() };
    let body = start_part(key, &request, orders, record.emitter, context);
    if let Some(body) = body.filter(|_| is_paused) {
        // A pause is refused only for its tween.
        let _ = control::set_paused(body.key, true, Tween::default(), context);
    }
    if let Some(scattering) = state(key, context) {
        scattering.body = body;
    }
}

/// Has its clock follow its pause, its pitch, its tempo and its bus, from a frame on.
fn retime(key: PlayKey, frame: u64, context: &mut Context<'_>) {
    let Some(record) = context.plays.get(key) else { return };
    let is_held = record.is_paused || context.mixing.is_input_paused(record.input_name());
    let rate = record.asked.pitch * record.tempo() * context.mixing.speed_of_input(record.input_name());
    let Some(scattering) = state(key, context) else { return };
    scattering.pace.set_rate(frame, if is_held || scattering.lookout.is_some() { 0.0 } else { rate.into() });
    plan(key, context);
}

/// Puts it on the agenda for its next call, or for its stop.
fn plan(key: PlayKey, context: &mut Context<'_>) {
    let Some(number) = context.plays.get(key).map(|record| record.number) else { return };
    let Scatterings { all, agenda, .. } = &mut context.plays.scatterings;
    let Some(scattering) = all.get_mut(&key) else { return };
    let news = scattering.lookout.and_then(|lookout| lookout.news).map(|[_, due]| due);
    let call = (0..scattering.scatterers.len()).filter_map(|index| scattering.next_call(index)).chain(news).min();
    let due = match scattering.end {
        None => call,
        Some(End::Planned(tween, _)) => call.into_iter().chain(tween.frame()).min(),
        Some(End::Begun(..)) => None,
    };
    if let Some(earlier) = std::mem::replace(&mut scattering.due, due) {
        agenda.remove(&(earlier, number, key));
    }
    agenda.extend(due.map(|due| (due, number, key)));
}

impl Scattering {
    /// The frame of a scatterer's next call, unless it is not calling.
    fn next_call(&self, index: usize) -> Option<u64> {
        let position = self.scatterers.get(index).filter(|_| !self.is_asleep)?.next_position;
        match self.lookout {
            // Those at its very start wait for the music by themselves.
            Some(_) => (position <= self.pace.position).then_some(self.pace.frame),
            None => self.pace.frame_of(position),
        }
    }
}

/// Does the first thing on the agenda.
pub(crate) fn step(context: &mut Context<'_>) {
    if let Some((frame, _, key)) = context.plays.scatterings.agenda.pop_first() {
        run(key, frame, context);
    }
}

/// Does what is due by a frame.
fn run(key: PlayKey, frame: u64, context: &mut Context<'_>) {
    let is_due = |lookout: &mut Lookout| lookout.news.is_some_and(|[_, due]| due <= frame);
    if let Some([began, _]) = state(key, context).and_then(|scattering| scattering.lookout.take_if(is_due)?.news) {
        retime(key, began, context);
    }
    let earliest = context.controller.now().saturating_sub(context.frames(LATEST_S));
    let Some(scattering) = state(key, context) else { return };
    if let Some(End::Planned(tween, reason)) = scattering.end
        && tween.frame() <= Some(frame)
    {
        return commands::stop_now(key, tween, reason, context);
    } else if frame < earliest {
        scattering.skip_to(earliest);
    }
    for index in 0..scattering.scatterers.len() {
        if state(key, context).and_then(|scattering| scattering.next_call(index)).is_some_and(|due| due <= frame) {
            calls::call(key, index, frame, context);
        }
    }
    plan(key, context);
}

/// Follows an event of one of its parts.
pub(super) fn follow_part(owner: VoiceId, part: PlayKey, frame: u64, event: &EventKind, context: &mut Context<'_>) {
    let key = owner.key;
    let news_frames = context.frames(NEWS_S);
    let Some(scattering) = state(key, context) else { return };
    let has_ended = matches!(event, EventKind::Stopped { .. } | EventKind::Refused { .. });
    if has_ended {
        scattering.parts.retain(|&other| other != part);
        if let Some(End::Begun(last_frame, _)) = &mut scattering.end {
            *last_frame = frame.max(*last_frame);
        }
    }
    if let Some(lookout) = scattering.lookout.as_mut().filter(|lookout| lookout.part == part && lookout.news.is_none())
    {
        lookout.news = Some([frame, frame + news_frames]);
        context.plays.scatterings.waiting.remove(&key);
        reports::announce_start(key, frame, context);
        plan(key, context);
    }
    end_if_over(key, context);
}

fn end_if_over(key: PlayKey, context: &mut Context<'_>) {
    let ending = state(key, context).filter(|scattering| scattering.parts.is_empty());
    if let Some(End::Begun(frame, reason)) = ending.and_then(|scattering| scattering.end) {
        let number = context.plays[key].number;
        context.plays.scatterings.remove(key, number);
        reports::stop(key, reason, frame, context);
    }
}

/// Follows the world's verdict on whether any call could be heard.
pub(super) fn set_asleep(key: PlayKey, is_asleep: bool, context: &mut Context<'_>) {
    let frame = context.controller.time();
    let Some(scattering) = state(key, context) else { return };
    if std::mem::replace(&mut scattering.is_asleep, is_asleep) && !is_asleep {
        let position = scattering.pace.position_at(frame);
        for scatterer in &mut scattering.scatterers {
            // One that was sent ahead must not come twice.
            scatterer.go_to(position.max(scatterer.next_position));
        }
        reports::resume(key, frame, context);
    }
    plan(key, context);
}

/// Has every one follow its bus's pause and speed.
pub(crate) fn follow_mixer(context: &mut Context<'_>) {
    let frame = context.controller.time();
    for key in context.plays.scatterings.all.keys().copied().collect::<Vec<_>>() {
        retime(key, frame, context);
    }
}

/// The key of `spatial_blend` and that of `spread`.
const SPATIAL_PARAMS: [VoiceParam<'static>; 2] = [VoiceParam::SpatialBlend, VoiceParam::Spread];
