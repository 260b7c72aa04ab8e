//! `tonegraph graph`.

use tonegraph::Error;

use crate::arguments::GraphFlags;
use crate::terminal;

pub fn graph(flags: &GraphFlags) -> Result<String, Error> {
    let mut engine = terminal::loader().load(&flags.scene)?.offline()?;
    if let Some(seconds) = flags.time {
        engine.set_profiling(true);
        engine.render(seconds)?;
    }
    let whole = if flags.description { engine.graph().diagram() } else { engine.plan() };
    let diagram = match flags {
        GraphFlags { all: true, .. } => whole,
        GraphFlags { svg: true, description: false, .. } => engine.picture(flags.sound.as_deref())?,
        _ => engine.fold(&whole),
    };
    Ok(match flags {
        GraphFlags { dot: true, .. } => diagram.to_dot(),
        GraphFlags { svg: true, .. } => diagram.to_svg(),
        _ => diagram.to_string(),
    })
}
