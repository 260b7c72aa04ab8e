//! The script language with questions added, for a game's own console.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tonegraph_director::VoiceView;

use super::{BusView, Engine, Inspection, Locked, SettingView};
use crate::assets::simplified;
use crate::command::usages;
use crate::device::DeviceStatus;
use crate::mixer::Layer;
use crate::{Error, EventKind};

const QUESTIONS: [(&str, &str); 20] = [
    ("hrtfs", "(the built-in head, and the project's SOFA files)"),
    ("devices", "(those of the host that is playing)"),
    ("device", "ID|default|restart"),
    ("host", "NAME|default"),
    ("suspend", "on|off"),
    ("help", "[COMMAND]"),
    ("status", "(what was requested, against what is active)"),
    ("buses", "(the tree, with sliders and gains)"),
    ("playing", "(every play)"),
    ("music", "(its state and playlist)"),
    ("dialogue", "(the line that is being said, and those that wait)"),
    ("mix", "(each bus's five layers)"),
    ("ducking", "(each rule)"),
    ("pool", "(the voices)"),
    ("memory", "(clips and streams, by group)"),
    ("sounds", "(their names)"),
    ("clips", "(each file)"),
    ("history", "[N] (the latest events)"),
    ("world", "(the listeners, the zone and the positional plays)"),
    ("explain", "HANDLE|SOUND|NUMBER (why it is as loud as it is, or what dropped it)"),
];

fn lines(lines: impl IntoIterator<Item = String>, if_empty: &str) -> String {
    Some(lines.into_iter().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty()).unwrap_or(if_empty.into())
}

/// Each command and question, with its usage.
pub(crate) fn verbs() -> impl Iterator<Item = (&'static str, &'static str)> {
    QUESTIONS.into_iter().chain(usages())
}

fn help(verb: Option<&str>) -> Result<String, Error> {
    let mut known: Vec<_> = verbs().filter(|(known, _)| verb.is_none_or(|verb| verb == *known)).collect();
    known.sort_by_key(|(verb, _)| *verb);
    match verb.filter(|_| known.is_empty()) {
        Some(verb) => Err(Error::Invalid(format!("unknown command `{verb}`"))),
        None => Ok(lines(known.into_iter().map(|(verb, usage)| format!("{verb} {usage}")), "")),
    }
}

fn describe_voice(VoiceView { voice, sound, bus, state, .. }: &VoiceView) -> String {
    format!("{voice:?} {sound} on {}: {state}", bus.as_deref().unwrap_or("no bus"))
}

fn describe_bus(BusView { name, depth, slider_db, is_muted, is_paused, layers, .. }: &BusView) -> String {
    let flags = [(is_muted, ", muted"), (is_paused, ", paused")].map(|(&is_on, flag)| if is_on { flag } else { "" });
    let gain_db = layers.last().map_or(0.0, |layer| layer.gain_db.0);
    format!("{}{name}: {gain_db:+.1} dB, slider {:+.1} dB{}", "  ".repeat(*depth), slider_db.0, flags.concat())
}

fn describe_layers(bus: &BusView) -> String {
    let layers = bus.layers.iter().map(|layer| {
        let sources: Vec<_> = layer.entries.iter().map(|entry| &*entry.source).collect();
        let sources = if sources.is_empty() { String::new() } else { format!(" ({})", sources.join(", ")) };
        let sign = if layer.overrides && layer.layer != Layer::Base { "= " } else { "" };
        format!("{} {sign}{:+.1}{sources}", layer.layer.name(), layer.own_db)
    });
    let total_db = bus.layers.last().map(|layer| layer.gain_db).unwrap_or_default();
    format!("{}: {}; {total_db:+.1} dB in all", bus.name, layers.collect::<Vec<_>>().join(" > "))
}

fn describe_device(device: &DeviceStatus) -> String {
    let state = format!("{:?}", device.state).to_lowercase();
    match &device.fault {
        Some(fault) => format!("{state}: {fault}"),
        None => state,
    }
}

fn describe_status(Inspection { status, profile, .. }: &Inspection) -> String {
    let head = [
        format!("tonegraph {}, at {:.1} s, {}", status.release, status.time_s, describe_device(&status.device)),
        format!(
            "level: {}; profile: {}",
            status.level.as_deref().unwrap_or("none"),
            profile.as_ref().map_or("none", |profile| &profile.name)
        ),
        format!("{:14}{:14}active", "", "requested"),
    ];
    lines(
        head.into_iter().chain(
            status
                .settings
                .iter()
                .map(|SettingView { name, requested, active }| format!("{name:14}{requested:13} {active}")),
        ),
        "",
    )
}

fn describe_world(Inspection { world, voices, .. }: &Inspection) -> String {
    let listeners = world.listeners.iter().map(|head| {
        format!("listener {} at {:.1?}, facing {:.2?}, privacy {}", head.name, head.position, head.facing, head.privacy)
    });
    let plays = voices.iter().filter_map(|voice| {
        let detail =
            voice.distance_m.zip(voice.occlusion).zip(voice.doppler).map(|((distance_m, occlusion), doppler)| {
                format!(", {distance_m:.1} m away, {:.0}% occluded, Doppler {doppler:.3}", 100.0 * occlusion)
            });
        Some(format!("{} at {:.1?}{}", describe_voice(voice), voice.position?, detail.unwrap_or_default()))
    });
    lines(listeners.chain([format!("zone {}; {} emitters", world.zone, world.emitters)]).chain(plays), "")
}

fn answer(question: &str, now: &Inspection) -> String {
    let Inspection { pool, memory, .. } = now;
    let size = |bytes: usize| format!("{:.2} MiB", bytes as f64 / f64::from(1 << 20));
    match question {
        "status" => describe_status(now),
        "buses" => lines(now.buses.iter().map(describe_bus), ""),
        "mix" => lines(now.buses.iter().map(describe_layers), ""),
        "world" => describe_world(now),
        "devices" => lines(now.status.device.devices.iter().map(ToString::to_string), "none are known"),
        "playing" => {
            let more = (now.plays > now.voices.len()).then(|| format!("and {} more", now.plays - now.voices.len()));
            lines(now.voices.iter().map(describe_voice).chain(more), "nothing is playing")
        }
        "music" => format!("{:?}, playlist {}", now.music, now.playlist.as_deref().unwrap_or("none")).to_lowercase(),
        "dialogue" => lines(
            now.dialogue.iter().zip(1..).map(|(line, number)| format!("{number}. {line}")),
            "nothing is being said",
        ),
        "ducking" => {
            let state = |rule: &super::RuleView| {
                let outcome = if rule.wins { "" } else { ", which another rule overrides" };
                if rule.is_active { format!("{:+.1} dB{outcome}", rule.gain_db.0) } else { "at rest".into() }
            };
            lines(
                now.ducking
                    .iter()
                    .map(|rule| format!("{}: {} ducks {}, {}", rule.name, rule.trigger, rule.target, state(rule))),
                "there are no rules",
            )
        }
        "pool" => format!(
            "{} of {} voices in use, {} at most; {} misses, {} steals, {} underruns",
            pool.in_use, pool.capacity, pool.peak, pool.misses, pool.steals, pool.underruns
        ),
        _ => {
            let groups = memory.groups.iter().map(|(group, &bytes)| format!("group {group}: {}", size(bytes)));
            let streams =
                memory.streams.iter().map(|(path, &bytes)| format!("stream {}: {}", path.display(), size(bytes)));
            let total = format!("clips: {} of {}", size(memory.clips), memory.budget.map_or("no limit".into(), size));
            let others = [
                ("nodes", memory.nodes),
                ("unloaded, and still playing", memory.unloaded),
                ("compressed clips' buffers", memory.compressed_buffers),
                ("voices' graphs", memory.voice_graphs),
            ];
            let others = others
                .into_iter()
                .filter(|&(_, bytes)| bytes > 0)
                .map(|(who, bytes)| format!("{who}: {}", size(bytes)));
            lines([total].into_iter().chain(groups).chain(others).chain(streams), "")
        }
    }
}

impl Locked<'_> {
    pub fn console(&mut self, line: &str) -> Result<String, Error> {
        let lower = line.trim().to_lowercase();
        let (verb, rest) =
            lower.split_once(char::is_whitespace).map_or((&*lower, None), |(verb, rest)| (verb, Some(rest.trim())));
        match (verb, rest) {
            _ if verb.is_empty() || verb.starts_with('#') => Ok(String::new()),
            ("help", _) => help(rest),
            ("device" | "host" | "suspend", _) => {
                let argument = line.trim().split_once(char::is_whitespace).unwrap_or_default().1.trim();
                self.order_device(verb, argument).map(|()| String::new())
            }
            ("explain", _) => self.explain(
                rest.ok_or_else(|| Error::Invalid("name a handle, a sound or a play's number".into()))?
                    .trim_matches('"'),
            ),
            ("history", _) => {
                let count = rest.map_or(Ok(20), |count| {
                    count.parse().map_err(|_| Error::Invalid(format!("`{count}` is not a whole number")))
                })?;
                let history = self.inspect().history;
                let rate = f64::from(self.settings.sample_rate);
                let events = history[history.len().saturating_sub(count)..].iter();
                let json = |kind: &EventKind| serde_json::to_string(kind).unwrap_or_default();
                Ok(lines(
                    events.map(|event| format!("{:9.3} s  {}", event.frame as f64 / rate, json(&event.kind))),
                    "nothing has happened",
                ))
            }
            ("sounds", None) => {
                Ok(lines(self.director.library.sound_names().iter().map(ToString::to_string), "there are no sounds"))
            }
            ("clips", None) => Ok(lines(
                self.director.library.clips.list().map(|(path, state)| format!("{}: {state}", path.display())),
                "there are no clips",
            )),
            ("hrtfs", None) => Ok(self.list_heads()),
            ("mute", None) => {
                let command = if self.mixer().preferences.mute { "unmute all" } else { "mute all" };
                self.run(&command.parse()?).map(|()| command.into())
            }
            ("hdr" | "hrtf", None) => {
                let is_on = self
                    .inspect()
                    .status
                    .settings
                    .iter()
                    .any(|setting| setting.name == verb && setting.requested == "on");
                let command = format!("{verb} {}", if is_on { "off" } else { "on" });
                self.run(&command.parse()?).map(|()| command)
            }
            (_, None) if QUESTIONS.iter().any(|(known, _)| *known == verb) => Ok(answer(verb, &self.inspect())),
            _ if QUESTIONS.iter().any(|(known, _)| *known == verb) && !usages().any(|(known, _)| known == verb) => {
                Err(Error::Invalid(format!("`{verb}` takes nothing more")))
            }
            _ => self.run(&line.parse()?).map(|()| String::new()),
        }
    }

    fn list_heads(&mut self) -> String {
        let mounts = self.resources.assets.mounts.clone();
        let folders = self.scenes.folders();
        let chosen = self.settings.hrtf.as_deref().map(simplified);
        let is_sofa = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sofa"));
        let files = self.unlocked(|| {
            folders.iter().flat_map(|folder| mounts.files_below(folder).unwrap_or_default()).collect::<Vec<_>>()
        });
        let mut heads: BTreeSet<_> = files.into_iter().filter(is_sofa).map(|path| Some(simplified(&path))).collect();
        heads.extend([None, chosen.clone()]);

        let has_headphones = self.mixer().features.bed;
        let describe = |head: Option<PathBuf>| {
            let mark = if has_headphones && head == chosen { " (in use)" } else { "" };
            head.map_or("KEMAR, built in".into(), |path| path.display().to_string()) + mark
        };
        lines(heads.into_iter().map(describe), "")
    }

    fn explain(&mut self, what: &str) -> Result<String, Error> {
        let named = self.names.play(what).unwrap_or_default();
        let explainer = self.director.explainer();
        let wanted = what.trim_start_matches('#').parse().ok();
        let voice = named
            .or_else(|| explainer.latest_play(|number, sound| Some(number) == wanted || sound.to_lowercase() == what));
        let unknown =
            || Error::Invalid(format!("nothing called `{what}` is playing, or has lately ended or been refused"));
        Ok(voice.and_then(|voice| explainer.explain(voice)).ok_or_else(unknown)?.to_string().trim_end().into())
    }
}

impl Engine {
    /// Runs one line of a console, and returns its answer. That is any script command, or a question: try `help`.
    pub fn console(&mut self, line: &str) -> Result<String, Error> {
        self.lock().console(line)
    }
}
