//! Keeps an engine on the best device there is, or else on a silent clock. It never calls cpal, so it never hangs.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::catalogue::PATIENCE;
use super::link::{Link, SharedRenderer};
use super::output::{DeviceChoice, News, Output};
use crate::Renderer;
use crate::device::{DeviceStatus, EngineState};
use crate::threads::{ThreadRole, Threads};

/// Without a callback for this long, a device is lost.
pub(super) const STALL: Duration = Duration::from_secs(1);
const RETRY_PERIOD: Duration = Duration::from_secs(1);
/// Beyond the latency, so that the end of a fade is heard before its stream is closed.
const DRAIN: Duration = Duration::from_millis(50);
/// Each attempt on a frozen server leaves a thread waiting for it.
const MOST_THREADS: usize = 8;
/// The most time that the silent clock makes up in one step. Streams could not follow a jump.
const LONGEST_STEP: Duration = Duration::from_millis(100);

/// What the program has asked for. A change in it ends the present stream.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Orders {
    pub choice: DeviceChoice,
    pub is_suspended: bool,
    pub restarts: u64,
}

struct Attempt {
    link: Arc<Link>,
    news: Receiver<News>,
    _alive: Sender<()>,
    /// The count of callbacks, and when that last changed.
    progress: (u64, Instant),
    silent_since: Option<Instant>,
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.link.is_abandoned.store(true, Relaxed);
    }
}

pub(super) struct Supervisor {
    pub status: DeviceStatus,
    renderer: SharedRenderer,
    orders: Orders,
    attempt: Option<Attempt>,
    next_try: Instant,
    /// The time up to which sound has been rendered. The clock stands until the first attempt is over, and while suspended.
    clock: Option<Instant>,
    has_tried: bool,
    /// One for each attempt's thread that may still be running.
    tokens: Vec<Weak<()>>,
    threads: Threads,
}

impl Supervisor {
    pub fn new(renderer: Renderer, threads: Threads) -> Self {
        Self {
            status: DeviceStatus { state: EngineState::Starting, ..Default::default() },
            renderer: SharedRenderer::new(renderer),
            orders: Orders::default(),
            attempt: None,
            next_try: Instant::now(),
            clock: None,
            has_tried: false,
            tokens: Vec::new(),
            threads,
        }
    }

    pub fn step(&mut self, orders: Orders) {
        if orders != self.orders {
            self.orders = orders;
            if let Some(attempt) = &self.attempt {
                attempt.link.wants_sound.store(false, Relaxed);
            }
            self.next_try = Instant::now();
        }
        if let Some(mut attempt) = self.attempt.take() {
            match self.follow(&mut attempt) {
                Ok(true) => self.attempt = Some(attempt),
                Ok(false) => (self.status.state, self.status.active) = (EngineState::Starting, None),
                Err(fault) => self.fail(fault),
            }
        } else if self.orders.is_suspended {
            self.status.state = EngineState::Suspended;
            self.clock = None;
        } else if Instant::now() >= self.next_try {
            self.try_to_play();
        }
        if !self.orders.is_suspended && self.attempt.as_ref().is_none_or(|attempt| attempt.progress.0 == 0) {
            self.keep_time();
        }
    }

    fn fail(&mut self, fault: String) {
        if self.status.state != EngineState::Failed && self.status.active.is_some() {
            log::warn!("the audio device is lost ({fault}), so the engine goes on in silence until there is one");
        }
        self.status.state = EngineState::Failed;
        self.status.active = None;
        self.status.fault = Some(fault);
        self.next_try = Instant::now() + RETRY_PERIOD;
        self.clock.get_or_insert_with(Instant::now);
    }

    fn try_to_play(&mut self) {
        self.tokens.retain(|token| token.strong_count() > 0);
        if self.tokens.len() >= MOST_THREADS {
            return self.fail("it does not answer".into());
        } else if self.status.state == EngineState::Suspended {
            self.status.state = EngineState::Starting;
        }
        let link = Arc::new(Link::playing());
        let token = Arc::new(());
        let (report, news) = channel();
        let (alive, dropped) = channel();
        let output = Output {
            choice: self.orders.choice.clone(),
            renderer: self.renderer.clone(),
            link: link.clone(),
            fades_in: self.has_tried,
            threads: self.threads.clone(),
        };
        self.has_tried = true;
        self.tokens.push(Arc::downgrade(&token));
        let run = move || {
            output.run(&report, &dropped);
            drop(token);
        };
        match self.threads.spawn(ThreadRole::Device, run) {
            Ok(_) => {
                self.attempt =
                    Some(Attempt { link, news, _alive: alive, progress: (0, Instant::now()), silent_since: None })
            }
            Err(error) => self.fail(error.to_string()),
        }
    }

    /// Whether the attempt goes on.
    fn follow(&mut self, attempt: &mut Attempt) -> Result<bool, String> {
        let link = &attempt.link;
        let now = Instant::now();
        for news in attempt.news.try_iter() {
            match news {
                News::Opened(active) => self.status.active = Some(active),
                News::Failed(fault) => return Err(fault),
                News::Devices(devices) => self.status.devices = devices,
                News::Outdated => link.wants_sound.store(false, Relaxed),
            }
        }
        let callbacks = link.callbacks.load(Relaxed);
        let latency = Duration::from_micros(link.latency_us.load(Relaxed));
        if callbacks != attempt.progress.0 {
            attempt.progress = (callbacks, now);
            if attempt.silent_since.is_none() {
                self.clock = Some(now);
            }
        }
        if let Some(active) = self.status.active.as_mut().filter(|_| callbacks > 0) {
            active.is_realtime = link.is_realtime.get().copied().flatten();
            active.latency_ms = 1000.0 * latency.as_secs_f32();
            self.status.state = EngineState::Ready;
            self.status.fault = None;
        }
        let is_wanted = link.wants_sound.load(Relaxed);
        if !is_wanted && link.is_silent.load(Relaxed) {
            return Ok(now < *attempt.silent_since.get_or_insert(now) + latency.min(STALL) + DRAIN);
        }
        match now - attempt.progress.1 {
            waited if callbacks == 0 && waited > PATIENCE => Err("it does not answer".into()),
            waited if callbacks > 0 && waited > STALL + latency.min(PATIENCE) => {
                Err("it has stopped asking for sound".into())
            }
            _ => Ok(is_wanted || callbacks > 0),
        }
    }

    fn keep_time(&mut self) {
        let Some(clock) = &mut self.clock else { return };
        let rate = f64::from(self.renderer.sample_rate);
        let frames = (clock.elapsed().min(LONGEST_STEP).as_secs_f64() * rate) as usize;
        self.renderer.set_output_time(*clock);
        self.renderer.render(&mut vec![0.0; frames * self.renderer.layout.channels()]);
        *clock += Duration::from_secs_f64(frames as f64 / rate);
    }
}
