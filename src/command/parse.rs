//! The grammar of each command.

use std::str::FromStr;

use tonegraph_graph::Config;
use tonegraph_graph::suggest::hint;

use super::Instruction;
use super::grammar::{Grammar, Rule};
use super::words::{Named, Words, read};
use crate::Error;

const GRAMMAR: Grammar = &[
    ("stop", "HANDLE|bus/NAME|sound/NAME [fade_ms=], or stop all", stop),
    ("seek", "HANDLE SECONDS", |words| {
        Ok(Instruction::Seek { handle: words.word("the handle")?, position_s: words.word("the position")? })
    }),
    ("pause", "HANDLE [fade_ms=], or pause bus/NAME", |words| pause(words, true)),
    ("resume", "HANDLE [fade_ms=], or resume bus/NAME", |words| pause(words, false)),
    ("add", "NAME KIND [KEY=VALUE...]", add),
    ("remove", "NAME [ring_out_s=]", |words| {
        Ok(Instruction::Remove { name: words.word("the name")?, ring_out_s: words.option("ring_out_s")? })
    }),
    ("connect", "FROM TO", |words| Ok(Instruction::Connect { from: words.word("FROM")?, to: words.word("TO")? })),
    ("disconnect", "FROM TO", |words| Ok(Instruction::Disconnect { from: words.word("FROM")?, to: words.word("TO")? })),
    ("set", "TARGET KEY=VALUE... [over_s=] [easing=]", set),
    ("trigger", "INPUT [VALUE]", |words| {
        Ok(Instruction::Trigger { input: words.word("the input")?, value: words.optional_word("the value")? })
    }),
];

fn stop(words: &mut Words) -> Result<Instruction, Error> {
    let handle: String = words.word("the handle")?;
    if handle.eq_ignore_ascii_case("all") {
        return Ok(Instruction::StopAll);
    }
    let fade_ms = words.option("fade_ms")?;
    Ok(match handle.to_lowercase().split_once('/') {
        Some(("bus", bus)) => Instruction::StopBus { bus: bus.into(), fade_ms },
        Some(("sound", sound)) => Instruction::StopSound { sound: sound.into(), fade_ms },
        _ => Instruction::Stop { handle, fade_ms },
    })
}

fn pause(words: &mut Words, on: bool) -> Result<Instruction, Error> {
    let target: String = words.word("the target")?;
    Ok(match target.to_lowercase().strip_prefix("bus/") {
        Some(bus) => crate::mixer::Change::pause(bus, on).into(),
        None if on => Instruction::Pause { target, fade_ms: words.option("fade_ms")? },
        None => Instruction::Resume { target, fade_ms: words.option("fade_ms")? },
    })
}

fn add(words: &mut Words) -> Result<Instruction, Error> {
    Ok(Instruction::Add { name: words.word("the name")?, kind: words.word("the kind")?, config: words.config() })
}

fn set(words: &mut Words) -> Result<Instruction, Error> {
    let target = words.word("the target")?;
    let over_s = words.option("over_s")?;
    let easing = words.option("easing")?.map(|Named(easing)| easing);
    let options = words.other_options();
    if options.is_empty() {
        return Err(Error::Invalid("there is nothing to set".into()));
    }
    let mut values = Config::new();
    for (key, value) in options {
        values.set_number(&key, read(&format!("`{key}`"), &value.text)?);
    }
    Ok(Instruction::Set { target, values, over_s, easing })
}

/// Each verb and its usage.
pub(crate) fn usages() -> impl Iterator<Item = (&'static str, &'static str)> {
    verbs().map(|&(verb, usage, _)| (verb, usage))
}

fn verbs() -> impl Iterator<Item = &'static Rule> {
    [GRAMMAR, super::mixing::GRAMMAR, super::directing::GRAMMAR, super::world::GRAMMAR].into_iter().flatten()
}

fn parse(mut words: Words) -> Result<Instruction, Error> {
    let verb = words.word::<String>("the command")?.to_lowercase();
    let Some((_, usage, parse)) = verbs().find(|(known, ..)| *known == verb) else {
        let hint = hint(&verb, verbs().map(|(verb, ..)| *verb));
        return Err(Error::Invalid(format!("unknown command `{verb}`{hint}")));
    };
    let command = parse(&mut words).and_then(|command| words.finish().map(|()| command));
    command.map_err(|error| Error::Invalid(format!("{error} (usage: {verb} {usage})")))
}

impl FromStr for Instruction {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self, Error> {
        parse(Words::split(line)?)
    }
}

/// A line's time in seconds and its command, unless it is blank or a comment.
pub(crate) fn parse_script_line(line: &str) -> Result<Option<(f64, Instruction)>, Error> {
    /// A year.
    const LATEST_S: f64 = 31_536_000.0;
    let mut words = Words::split(line)?;
    if words.is_empty() {
        return Ok(None);
    }
    match words.word("the time that starts each line")? {
        seconds @ 0.0..=LATEST_S => Ok(Some((seconds, parse(words)?))),
        seconds => Err(Error::Invalid(format!("a line's time must be from 0 to {LATEST_S} seconds, not {seconds}"))),
    }
}
