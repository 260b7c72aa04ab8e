//! The `tonegraph` command line.

mod arguments;
mod check;
mod demo;
mod play;
mod render;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use tonegraph::{Error, Scene};

use arguments::{Action, Arguments};

const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    terminal::show_warnings();
    run(Arguments::parse().action).unwrap_or_else(|error| {
        terminal::report(&error);
        ExitCode::from(BAD_INPUT)
    })
}

fn run(action: Action) -> Result<ExitCode, Error> {
    match action {
        Action::Render { input, output, flags } => render::render(&Scene::load(input)?, &output, &flags)?,
        Action::Play { input } => play::play(&Scene::load(input)?)?,
        Action::Graph { scene, description, dot } => {
            let engine = Scene::load(scene)?.offline()?;
            let diagram = if description { engine.graph().diagram() } else { engine.plan() };
            terminal::print(if dot { diagram.to_dot() } else { diagram.to_string() });
        }
        Action::Check { paths } => return Ok(check::check(&paths)),
        Action::Demo { output } => demo::demo(output.as_deref())?,
    }
    Ok(ExitCode::SUCCESS)
}
