//! The thread that keeps the timeline, whether or not the page is open.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use tonegraph_director::PlayNote;
use tonegraph_mixer_model::Lowered;

use super::timeline::{Levels, SAMPLE_PERIOD_S};
use super::workbench::Workbench;
use crate::engine::Locked;
use crate::scene::to_json;
use crate::threads::ThreadRole;
use crate::{Engine, Error, Event};

const PERIOD: Duration = Duration::from_millis(20);

/// It ends when it is dropped.
pub(super) struct Recorder {
    _alive: Sender<()>,
    workbench: Arc<Workbench>,
}

impl Recorder {
    pub fn start(engine: &Engine, workbench: Arc<Workbench>) -> Result<Self, Error> {
        let (sender, events) = channel();
        let mut core = engine.lock();
        for event in core.director.events.history() {
            let _ = sender.send(event.clone());
        }
        core.director.events.listen(move |event| sender.send(event.clone()).is_ok());
        let (note_sender, notes) = channel();
        core.director.events.notes.add(move |note| note_sender.send(note.clone()).is_ok());
        core.controller().set_profiling(true);
        drop(core);

        let (alive, dropped) = channel();
        let recorder = Self { _alive: alive, workbench: workbench.clone() };
        let run = move || {
            while dropped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout)
                && record(&workbench, &events, &notes).is_ok()
            {}
        };
        let fault = |error| Error::Invalid(format!("the inspector can't start: {error}"));
        engine.settings.threads.spawn(ThreadRole::Inspector, run).map_err(fault)?;
        Ok(recorder)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = self.workbench.with_core(|core| {
            core.controller().set_profiling(false);
            Ok(())
        });
    }
}

fn record(workbench: &Workbench, events: &Receiver<Event>, notes: &Receiver<PlayNote>) -> Result<(), Error> {
    let sampled_s = workbench.timeline.lock().end_s();
    // This also has what was tuned put back after a reload.
    let (rate, levels) = workbench.with_tuning(|_, core| {
        core.director.catch_up();
        let rate = f64::from(core.settings.sample_rate);
        let time_s = core.controller().now() as f64 / rate;
        let levels = (time_s >= sampled_s + SAMPLE_PERIOD_S).then(|| measure(time_s, core));
        Ok((rate, levels))
    })?;

    let mut timeline = workbench.timeline.lock();
    for note in notes.try_iter() {
        timeline.add_note(note);
    }
    for event in events.try_iter() {
        timeline.add(event.frame as f64 / rate, to_json(&event));
    }
    if let Some(levels) = levels {
        timeline.add_levels(levels);
    }
    Ok(())
}

fn measure(time_s: f64, core: &mut Locked<'_>) -> Levels {
    let (voices_cpu, nodes) = core.node_costs();
    let outputs = nodes.iter().filter(|(node, cost)| cost.peak > 0.0 && Lowered::role_of(node) == Some("out"));
    Levels {
        time_s,
        cpu: Some(voices_cpu + nodes.values().map(|cost| cost.cpu).sum::<f32>()),
        peaks: outputs.filter_map(|(node, cost)| Some((Lowered::bus_of(node)?.into(), cost.peak))).collect(),
    }
}
