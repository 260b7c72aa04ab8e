//! The grammar of the mixer's commands.

use serde::Deserialize;

use super::Instruction;
use super::grammar::Grammar;
use super::words::{Named, Words};
use crate::mixer::{Bus, Chain, Change, Effect, Entry, Layer, slider_to_db};
use crate::{Decibels, Error};

pub(super) const GRAMMAR: Grammar = &[
    ("route", "HANDLE BUS", |words| Ok(Instruction::Route { handle: words.word("the handle")?, bus: bus(words)? })),
    ("volume", "BUS gain_db=, or volume BUS slider=", volume),
    ("mute", "BUS|all (alone in a console, it toggles the global mute)", |words| mute(words, true)),
    ("unmute", "BUS|all", |words| mute(words, false)),
    ("solo", "BUS", |words| Ok(Change::solo(&bus(words)?, true).into())),
    ("unsolo", "BUS", |words| Ok(Change::solo(&bus(words)?, false).into())),
    ("flush", "BUS", |words| Ok(Change::flush(&bus(words)?).into())),
    ("speed", "BUS FACTOR [over_s=]", |words| {
        let change = Change::speed(&bus(words)?, words.word("the factor")?);
        Ok(words.option("over_s")?.into_iter().fold(change, Change::over_s).into())
    }),
    ("gain", "BUS [gain_db=|scale_db=|override_db=] [layer=] [over_s=]", gain),
    ("bus", "add NAME [parent=] [gain_db=], bus move NAME PARENT, bus mute NAME on|off, or bus remove NAME", reshape),
    ("effect", "add BUS KIND [name=] [before=NAME] [KEY=VALUE...], or effect remove BUS NAME", effect),
    ("loading", "on|off", |words| Ok(Change::loading(switch(words)?).into())),
    ("level", "NAME", |words| Ok(Change::load_level(&words.word::<String>("the level")?).into())),
    ("snapshot", "NAME on|off", |words| {
        Ok(Change::snapshot(&words.word::<String>("the snapshot")?, switch(words)?).into())
    }),
    ("tag", "add|remove TAG", tag),
    ("profile", "NAME", |words| Ok(Change::profile(&words.word::<String>("the profile")?).into())),
    ("hdr", "on|off", |words| Ok(Instruction::Chain { chain: if switch(words)? { Chain::Hdr } else { Chain::Ldr } })),
    ("mono", "on|off", |words| Ok(Instruction::Mono { on: switch(words)? })),
];

/// A bus's name, with or without the `bus/` that edges need.
fn bus(words: &mut Words) -> Result<String, Error> {
    let name = words.word::<String>("the bus")?.to_lowercase();
    Ok(name.strip_prefix("bus/").unwrap_or(&name).into())
}

fn switch(words: &mut Words) -> Result<bool, Error> {
    words.word("`on` or `off`")
}

fn volume(words: &mut Words) -> Result<Instruction, Error> {
    let bus = bus(words)?;
    match (words.option("gain_db")?, words.option::<f32>("slider")?) {
        (Some(gain_db), None) => Ok(Instruction::Volume { bus, gain_db }),
        (None, Some(position @ 0.0..=1.0)) => Ok(Instruction::Volume { bus, gain_db: slider_to_db(position).into() }),
        _ => Err(Error::Invalid("give either `gain_db`, or a `slider` from 0 to 1".into())),
    }
}

fn mute(words: &mut Words, on: bool) -> Result<Instruction, Error> {
    Ok(Instruction::Mute { bus: Some(bus(words)?).filter(|bus| bus != "all"), on })
}

fn gain(words: &mut Words) -> Result<Instruction, Error> {
    let bus = bus(words)?;
    let layer = words.option("layer")?.map_or(Layer::Base, |Named(layer)| layer);
    let entry = match (words.option("gain_db")?, words.option("scale_db")?, words.option("override_db")?) {
        (None, None, None) => Entry::Inherit,
        (Some(Decibels(db)), None, None) => Entry::Plain(db),
        (None, Some(Decibels(db)), None) => Entry::Scale(db),
        (None, None, Some(Decibels(db))) => Entry::Override(db),
        _ => return Err(Error::Invalid("give one gain at most".into())),
    };
    Ok(words.option("over_s")?.into_iter().fold(Change::layer(&bus, layer, entry), Change::over_s).into())
}

fn reshape(words: &mut Words) -> Result<Instruction, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Action {
        Add,
        Move,
        Mute,
        Remove,
    }
    let Named(action) = words.word("the action")?;
    let name = bus(words)?;
    Ok(Instruction::from(match action {
        Action::Add => {
            let new = words.option::<String>("parent")?.iter().fold(Bus::new(&name), |new, parent| new.parent(parent));
            Change::from(new.gain_db(words.option::<Decibels>("gain_db")?.unwrap_or_default().0))
        }
        Action::Move => Change::parent(&name, &bus(words)?),
        Action::Mute => Change::mute(&name, switch(words)?),
        Action::Remove => Change::remove_bus(&name),
    }))
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Membership {
    Add,
    Remove,
}

fn effect(words: &mut Words) -> Result<Instruction, Error> {
    let Named(action) = words.word::<Named<Membership>>("the action")?;
    let bus = bus(words)?;
    if action == Membership::Remove {
        return Ok(Change::remove_effect(&bus, &words.word::<String>("the effect")?).into());
    }
    let kind: String = words.word("the kind")?;
    let name: Option<String> = words.option("name")?;
    let before: Option<String> = words.option("before")?;
    let effect = name.iter().fold(Effect::of_kind(&kind, words.config()), |effect, name| effect.name(name));
    Ok(Instruction::from(match before {
        Some(before) => Change::insert_effect(&bus, effect, &before),
        None => Change::add_effect(&bus, effect),
    }))
}

fn tag(words: &mut Words) -> Result<Instruction, Error> {
    let Named(action) = words.word::<Named<Membership>>("the action")?;
    Ok(Change::tag(&words.word::<String>("the tag")?, action == Membership::Add).into())
}
