//! The parametric equaliser.

use std::f32::consts::FRAC_1_SQRT_2;

use serde::{Deserialize, Serialize};
use tonegraph_graph::{Io, Node, NodeError, Param, Ports, Processor, Ramp, Setup, Tail};

use super::section::{FREQUENCIES, QS, Response, Section};

/// Two shelves and three bells. A band at 0 dB costs nothing and changes nothing. For more bands, chain two.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Equaliser {
    low_hz: f32,
    low_db: f32,
    low_mid_hz: f32,
    low_mid_db: f32,
    low_mid_q: f32,
    mid_hz: f32,
    mid_db: f32,
    mid_q: f32,
    high_mid_hz: f32,
    high_mid_db: f32,
    high_mid_q: f32,
    high_hz: f32,
    high_db: f32,
}

impl Default for Equaliser {
    fn default() -> Self {
        Self {
            low_hz: 100.0,
            low_db: 0.0,
            low_mid_hz: 300.0,
            low_mid_db: 0.0,
            low_mid_q: 1.0,
            mid_hz: 1000.0,
            mid_db: 0.0,
            mid_q: 1.0,
            high_mid_hz: 3000.0,
            high_mid_db: 0.0,
            high_mid_q: 1.0,
            high_hz: 8000.0,
            high_db: 0.0,
        }
    }
}

impl Equaliser {
    /// A flat equaliser.
    pub fn new() -> Self {
        Self::default()
    }

    /// The low shelf, which has half its gain at `low_hz`.
    pub fn low(self, low_hz: f32, low_db: f32) -> Self {
        Self { low_hz, low_db, ..self }
    }

    /// The first bell.
    pub fn low_mid(self, low_mid_hz: f32, low_mid_db: f32, low_mid_q: f32) -> Self {
        Self { low_mid_hz, low_mid_db, low_mid_q, ..self }
    }

    /// The second bell.
    pub fn mid(self, mid_hz: f32, mid_db: f32, mid_q: f32) -> Self {
        Self { mid_hz, mid_db, mid_q, ..self }
    }

    /// The third bell.
    pub fn high_mid(self, high_mid_hz: f32, high_mid_db: f32, high_mid_q: f32) -> Self {
        Self { high_mid_hz, high_mid_db, high_mid_q, ..self }
    }

    /// The high shelf, which has half its gain at `high_hz`.
    pub fn high(self, high_hz: f32, high_db: f32) -> Self {
        Self { high_hz, high_db, ..self }
    }
}

impl Node for Equaliser {
    fn kind(&self) -> &str {
        "eq"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        let hz = |name, value| Param::new(name, value, FREQUENCIES);
        let db = |name, value| Param::new(name, value, -48.0..=48.0);
        vec![
            hz("low_hz", self.low_hz),
            db("low_db", self.low_db),
            hz("low_mid_hz", self.low_mid_hz),
            db("low_mid_db", self.low_mid_db),
            Param::new("low_mid_q", self.low_mid_q, QS),
            hz("mid_hz", self.mid_hz),
            db("mid_db", self.mid_db),
            Param::new("mid_q", self.mid_q, QS),
            hz("high_mid_hz", self.high_mid_hz),
            db("high_mid_db", self.high_mid_db),
            Param::new("high_mid_q", self.high_mid_q, QS),
            hz("high_hz", self.high_hz),
            db("high_db", self.high_db),
        ]
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(EqualiserProcessor(BANDS.map(|(response, _)| Section::new(response, setup)))))
    }
}

/// Each band, and the index of its first parameter.
const BANDS: [(Response, usize); 5] =
    [(Response::LowShelf, 0), (Response::Bell, 2), (Response::Bell, 5), (Response::Bell, 8), (Response::HighShelf, 11)];

struct EqualiserProcessor([Section; BANDS.len()]);

impl Processor for EqualiserProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        io.pass_through();
        for (section, (response, first)) in self.0.iter_mut().zip(BANDS) {
            let q =
                if response == Response::Bell { io.automation(first + 2) } else { Ramp::steady(FRAC_1_SQRT_2).into() };
            let gain_db = io.automation(first + 1);
            if gain_db.steady() == Some(0.0) {
                section.reset();
            } else {
                section.process([io.automation(first), q, gain_db], io.output(0));
            }
        }
    }

    fn tail(&self) -> Tail {
        if self.0.iter().any(Section::is_ringing) { Tail::Endless } else { Tail::NONE }
    }

    fn reset(&mut self) {
        self.0.iter_mut().for_each(Section::reset);
    }
}
