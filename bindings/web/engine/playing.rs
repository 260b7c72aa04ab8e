//! The role of the worklet.

use std::collections::HashMap;

use serde::Deserialize;
use tonegraph::split::{Player, Setup};
use tonegraph::{Command, Error, EventKind, Renderer, Tween, VoiceId};

use crate::channel::{Channel, send};
use crate::news::{Answer, News};

/// What the page's commands call their play. One name for each would pile up in the engine.
const HANDLE: &str = "web/voice";
const EVENTS_IN_A_BLOCK: usize = 64;

/// A play is known by the number of the call that began it.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    Run(Command),
    /// A command that begins a play.
    Start(Command),
    Steer {
        voice: u64,
        command: Command,
    },
    /// Cancels a one-shot that has waited too long for the browser to allow sound.
    Expire(u64),
    Console(String),
    Inspect,
    FinishCapture,
}

pub struct Playing {
    pub player: Player,
    renderer: Renderer,
    output: Vec<f32>,
    voices: HashMap<u64, VoiceId>,
    calls: HashMap<VoiceId, u64>,
}

impl Playing {
    pub fn new((setup, captures): (Setup, bool)) -> Result<Self, Error> {
        let (player, renderer) = Player::new(setup, captures)?;
        Ok(Self { player, renderer, output: Vec::new(), voices: HashMap::new(), calls: HashMap::new() })
    }

    /// Each line is a call's number, a space, and the call.
    pub fn take_calls(&mut self, lines: &[u8]) {
        for (number, json) in String::from_utf8_lossy(lines).lines().filter_map(|line| line.split_once(' ')) {
            let number = number.parse().unwrap_or_default();
            let call = serde_json::from_str(json).map_err(|error| {
                // The place in the JSON means nothing to the program.
                Error::Invalid(error.to_string().split(" at line ").next().unwrap_or_default().into())
            });
            if let Err(error) = call.and_then(|call| self.carry_out(number, call)) {
                News::Failed { call: number, failure: error.into() }.post();
            }
        }
    }

    fn carry_out(&mut self, number: u64, call: Call) -> Result<(), Error> {
        let engine = &mut self.player.engine;
        let answer = |answer| News::Answer { call: number, answer }.post();
        match call {
            Call::Run(command) => engine.run(&command)?,
            Call::Start(command) => {
                engine.run(&command)?;
                if let Some(voice) = engine.voice_named(HANDLE)? {
                    self.voices.insert(number, voice);
                    self.calls.insert(voice, number);
                }
            }
            Call::Steer { voice, command } => {
                if let Some(&voice) = self.voices.get(&voice) {
                    engine.name_voice(voice, HANDLE)?;
                    engine.run(&command)?;
                }
            }
            Call::Expire(voice) => {
                if let Some(&voice) = self.voices.get(&voice).filter(|&&voice| !engine.is_endless(voice)) {
                    engine.stop(voice, Tween::default())?;
                }
            }
            Call::Console(line) => answer(Answer::Text(engine.console(&line)?)),
            Call::Inspect => answer(Answer::Inspection(engine.inspect().into())),
            Call::FinishCapture => {
                Channel::Capture.post(&self.player.finish_capture()?);
                answer(Answer::Text(String::new()));
            }
        }
        Ok(())
    }

    /// Returns whether it has more to do.
    pub fn update(&mut self) -> bool {
        self.player.update(&mut send);
        while let Some(loaded) = self.player.poll_loaded() {
            News::Loaded(loaded.outcome.err().map(Into::into)).post();
        }
        for _ in 0..EVENTS_IN_A_BLOCK {
            let Some(event) = self.player.engine.poll_event() else { return self.player.has_work() };
            let voice = event.kind.voice();
            let call = voice.and_then(|voice| self.calls.get(&voice)).copied();
            if let (Some(voice), Some(call)) = (voice, call)
                && matches!(event.kind, EventKind::Stopped { .. } | EventKind::Refused { .. })
            {
                self.calls.remove(&voice);
                self.voices.remove(&call);
            }
            News::Event { event: &event, call }.post();
        }
        true
    }

    pub fn render(&mut self, frames: usize) -> &[f32] {
        self.output.resize(frames * self.renderer.layout().channels(), 0.0);
        self.renderer.render(&mut self.output);
        &self.output
    }
}
