//! The grammar of the world's commands.

use super::Instruction;
use super::grammar::Grammar;
use super::words::{FromWord, Words};
use crate::Error;
use crate::world::{Listener, Pose};

pub(super) const GRAMMAR: Grammar = &[
    (
        "listener",
        "[NAME] [at=X,Y,Z] [over_s=] [facing=X,Y,Z] [up=X,Y,Z] [velocity=X,Y,Z] [privacy=N] [attenuate_at=X,Y,Z|head], or listener remove NAME",
        listener,
    ),
    (
        "move",
        "HANDLE|EMITTER|NODE|MESH [at=X,Y,Z] [over_s=] [facing=X,Y,Z] [up=X,Y,Z] [velocity=X,Y,Z] [size=X,Y,Z]",
        |words| {
            let target = words.word("the handle")?;
            Ok(Instruction::Move {
                target,
                pose: motion(words)?.ok_or_else(|| Error::Invalid("`at` is missing".into()))?,
            })
        },
    ),
    ("open", "NAME [OPENNESS]", |words| {
        Ok(Instruction::Open {
            name: words.word("the portal, wall or mesh")?,
            openness: words.optional_word("the openness")?.unwrap_or(1.0),
        })
    }),
    ("close", "NAME", |words| Ok(Instruction::Open { name: words.word("the portal, wall or mesh")?, openness: 0.0 })),
    ("occlude", "HANDLE|EMITTER OCCLUSION|auto", |words| {
        let target = words.word("the handle")?;
        let text: String = words.word("the occlusion")?;
        let occlusion =
            (!text.eq_ignore_ascii_case("auto")).then(|| super::words::read("the occlusion", &text)).transpose()?;
        Ok(Instruction::Occlude { target, occlusion })
    }),
    ("world", "KEY=VALUE...", |words| Ok(Instruction::World { values: words.config() })),
    ("hrtf", "on|off", |words| Ok(Instruction::Hrtf { on: words.word("`on` or `off`")? })),
];

/// In a script, a new position is a teleport unless it glides.
fn pose(words: &mut Words) -> Result<Option<Pose>, Error> {
    let [at, facing, velocity]: [Option<[f32; 3]>; 3] =
        [words.option("at")?, words.option("facing")?, words.option("velocity")?];
    let pose = facing.into_iter().fold(at.into_iter().fold(Pose::new(), Pose::at), Pose::facing);
    Ok(at.or(facing).or(velocity).map(|_| velocity.into_iter().fold(pose, Pose::velocity).teleport()))
}

/// That of an emitter, which can have a size.
pub(super) fn sized_pose(words: &mut Words) -> Result<Option<Pose>, Error> {
    let pose = pose(words)?;
    Ok(words.vector_option("size")?.map(|size| pose.unwrap_or_default().size(size)).or(pose))
}

fn motion(words: &mut Words) -> Result<Option<Pose>, Error> {
    let pose = sized_pose(words)?;
    let pose = words.option::<[f32; 3]>("up")?.map(|up| pose.unwrap_or_default().up(up)).or(pose);
    let over_s = words.option("over_s")?;
    Ok(pose.map(|pose| over_s.into_iter().fold(pose, Pose::over_s)))
}

fn listener(words: &mut Words) -> Result<Instruction, Error> {
    let name = words.optional_word::<String>("the name")?;
    if name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("remove")) {
        return Ok(Instruction::RemoveListener { name: words.word("the name")? });
    }
    let pose = pose(words)?.unwrap_or(Pose::new().teleport());
    let pose = words.option("over_s")?.into_iter().fold(pose, Pose::over_s);
    let pose = words.option::<[f32; 3]>("up")?.into_iter().fold(pose, Pose::up);
    let listener = name.map_or(Listener::main(), |name| Listener::named(&name)).pose(pose);
    let listener = words.option("privacy")?.into_iter().fold(listener, Listener::privacy);
    Ok(Instruction::Listener(Box::new(match words.option::<String>("attenuate_at")? {
        None => listener,
        Some(text) if text.eq_ignore_ascii_case("head") => listener.attenuate_at_head(),
        Some(text) => listener.attenuate_at(super::words::read::<[f32; 3]>("`attenuate_at`", &text)?),
    })))
}

impl FromWord for [f32; 3] {
    fn from_word(text: &str) -> Result<Self, String> {
        let parts = text.trim_matches(['[', ']']).split(',').map(|part| f32::from_word(part.trim()));
        let numbers = parts.collect::<Result<Vec<_>, _>>().ok().and_then(|numbers| numbers.try_into().ok());
        numbers.ok_or_else(|| format!("`{text}` is not three numbers, written X,Y,Z with no spaces"))
    }
}

impl FromWord for u32 {
    fn from_word(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| format!("`{text}` is not a whole number from 0 to {}", Self::MAX))
    }
}
