//! The grammar of the commands for sounds, music and dialogue.

use serde::Deserialize;
use tonegraph_graph::suggest::hint;

use super::grammar::Grammar;
use super::words::{Named, Words};
use super::{Instruction, PlayOptions};
use crate::Error;
use crate::sounds::{Emitter, MusicCommand, Switch};

const PLAY_USAGE: &str = "SOUND [as=HANDLE] [bus=] [input=NODE] [gain_db=] [pitch=] [tempo=] [pan=] [start_s=] [fade_ms=] \
    [priority=N] [loop=on|off] [on=beat|bar|marker|end] \
    [context=TAG,TAG] [emitter=] [at=X,Y,Z] [facing=X,Y,Z] [velocity=X,Y,Z] [size=X,Y,Z] [privacy=N] [KEY=NUMBER...]";

pub(super) const GRAMMAR: Grammar = &[
    ("play", PLAY_USAGE, |words| Ok(Instruction::Play(play(words)?))),
    ("say", "SOUND [priority=low|normal|high|critical], and the options of `play`", |words| {
        let priority = words.option("priority")?.map(|Named(priority)| priority).unwrap_or_default();
        let line = play(words)?;
        if line.on.is_some() {
            return Err(Error::Invalid("a line waits for its turn, so it can't be `on` a beat too".into()));
        }
        Ok(Instruction::Say { line, priority })
    }),
    ("stinger", "SOUND [on=now|beat|bar|marker|end], and the options of `play`", |words| {
        let on = words.option("on")?.map_or(Switch::Beat, |Named(on)| on);
        Ok(Instruction::Stinger { sound: play(words)?, on })
    }),
    ("state", "TAG", |words| Ok(Instruction::State { tag: words.word("the state")? })),
    ("music", "play PLAYLIST, music stop [fade_ms=], or music auto|next|pause|resume", music),
    ("param", "NAME VALUE [emitter=]", |words| {
        Ok(Instruction::Parameter {
            name: words.word("the parameter")?,
            value: words.word("the value")?,
            emitter: words.option("emitter")?,
        })
    }),
    (
        "emitter",
        "add NAME [at=X,Y,Z] [facing=X,Y,Z] [velocity=X,Y,Z] [size=X,Y,Z] [privacy=N] [cull=on|off] [tags=TAG,TAG] [max_voices=], emitter remove NAME, emitter privacy NAME N, or emitter tag|untag NAME TAG",
        emitter,
    ),
    ("load", "GROUP", |words| Ok(Instruction::Group { name: words.word("the group")?, is_loaded: true })),
    ("unload", "[GROUP]", |words| {
        let group = words.optional_word("the group")?.map(|name| Instruction::Group { name, is_loaded: false });
        Ok(group.unwrap_or(crate::mixer::Change::unload_level().into()))
    }),
    ("checkpoint", "NAME", |words| Ok(Instruction::Checkpoint { name: words.word("the name")? })),
    ("restore", "CHECKPOINT", |words| Ok(Instruction::Restore { name: words.word("the checkpoint")? })),
    ("locale", "LOCALE", |words| Ok(Instruction::Locale { locale: words.word("the locale")? })),
    ("voices", "COUNT", |words| Ok(Instruction::Voices { most: words.word("the count")? })),
];

fn play(words: &mut Words) -> Result<Box<PlayOptions>, Error> {
    Ok(Box::new(PlayOptions {
        sound: words.word("the sound")?,
        handle: words.option("as")?,
        bus: words.option("bus")?,
        gain_db: words.option("gain_db")?,
        pitch: words.option("pitch")?,
        pan: words.option("pan")?,
        start_s: words.option("start_s")?,
        fade_ms: words.option("fade_ms")?,
        context: words.option("context")?.unwrap_or_default(),
        emitter: words.option("emitter")?,
        pose: super::world::sized_pose(words)?,
        privacy: words.option("privacy")?,
        tempo: words.option("tempo")?,
        input: words.option("input")?,
        priority: words.option("priority")?,
        looping: words.option("loop")?,
        on: words.option("on")?.map(|Named(on)| on),
        params: words.numbers(),
    }))
}

/// The error for a number that is neither an option of `play` nor a key of its sound. `hint_of_sound` is about those keys.
pub(crate) fn unknown_option(key: &str, sound: &str, hint_of_sound: &str) -> Error {
    if key == "size" {
        return Error::Invalid("`size` is three numbers, written X,Y,Z with no spaces".into());
    }
    let options = PLAY_USAGE.split('[').filter_map(|option| Some(option.split_once('=')?.0));
    let hint = Some(hint(key, options)).filter(|hint| hint.contains("did you mean"));
    let hint = hint.as_deref().unwrap_or(hint_of_sound);
    Error::Invalid(format!("unknown option `{key}`, which `{sound}` doesn't expose either{hint}"))
}

fn music(words: &mut Words) -> Result<Instruction, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Action {
        Play,
        Stop,
        Auto,
        Next,
        Pause,
        Resume,
    }
    let action = match words.word::<Named<Action>>("the action")?.0 {
        Action::Play => MusicCommand::Play(words.word("the playlist")?),
        Action::Stop => {
            words.option("fade_ms")?.map_or(MusicCommand::Stop, |fade_ms| MusicCommand::FadeOut { fade_ms })
        }
        Action::Auto => MusicCommand::Auto,
        Action::Next => MusicCommand::Next,
        Action::Pause => MusicCommand::Pause,
        Action::Resume => MusicCommand::Resume,
    };
    Ok(Instruction::Music { action })
}

fn emitter(words: &mut Words) -> Result<Instruction, Error> {
    #[derive(Deserialize, PartialEq)]
    #[serde(rename_all = "snake_case")]
    enum Action {
        Add,
        Remove,
        Tag,
        Untag,
        Privacy,
    }
    let Named(action) = words.word("the action")?;
    let name = words.word("the emitter")?;
    Ok(match action {
        Action::Add => {
            let emitter = Emitter::new().pose(super::world::sized_pose(words)?.unwrap_or_default());
            let emitter =
                emitter.privacy(words.option("privacy")?.unwrap_or(0)).cull(words.option("cull")?.unwrap_or(true));
            let emitter = words.option("max_voices")?.into_iter().fold(emitter, Emitter::max_voices);
            let tags: Vec<String> = words.option("tags")?.unwrap_or_default();
            Instruction::AddEmitter {
                name,
                emitter: Box::new(tags.iter().fold(emitter, |emitter, tag| emitter.tag(tag))),
            }
        }
        Action::Privacy => Instruction::Privacy { emitter: name, channel: words.word("the channel")? },
        Action::Remove => Instruction::RemoveEmitter { name },
        Action::Tag | Action::Untag => {
            Instruction::TagEmitter { name, tag: words.word("the tag")?, on: action == Action::Tag }
        }
    })
}
