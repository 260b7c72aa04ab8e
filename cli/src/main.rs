//! The `tonegraph` command line.

mod arguments;
mod check;
mod demo;
mod graph;
mod inspect;
mod map;
mod play;
mod project;
mod render;
mod terminal;
mod test;

use std::process::ExitCode;

use clap::Parser;
use tonegraph::{Error, Replay, WavFormat};

use arguments::{Action, Arguments};

const DIFFERENT: u8 = 1;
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
        Action::Render { input, output, flags } => render::render(terminal::loader().load(input)?, &output, &flags)?,
        Action::Play { input, flags } => play::play(&terminal::loader().load(input)?, &flags)?,
        Action::Replay { capture, output, inspect } => {
            if let Some(output) = output {
                let seconds = Replay::open(&capture)?.render_to(&output, WavFormat::Float)?;
                terminal::report_written(seconds, &output, [output.as_path()]);
            }
            if let Some(port) = inspect {
                inspect::show_capture(&capture, port)?;
            }
        }
        Action::Diff { expected, actual, tolerance_db } => return test::diff(&expected, &actual, tolerance_db),
        Action::Test(flags) => return test::test(&flags),
        Action::Init { folder } => {
            let scene = tonegraph::init_project(folder)?;
            terminal::print(format_args!("Wrote {0}. To hear it: tonegraph play {0}", scene.display()));
        }
        Action::Import { folder } => project::import(&folder)?,
        Action::Pack(flags) => project::pack(&flags)?,
        Action::Devices => play::list_devices()?,
        Action::Schema => terminal::print(tonegraph::json_schema()),
        Action::Graph(flags) => terminal::print(graph::graph(&flags)?),
        Action::Map(flags) => map::map(&flags)?,
        Action::Check { paths } => return Ok(check::check(&paths)),
        Action::Demo { output } => demo::demo(output.as_deref())?,
    }
    Ok(ExitCode::SUCCESS)
}
