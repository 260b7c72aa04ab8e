//! `tonegraph check`.

use std::path::PathBuf;
use std::process::ExitCode;

use tonegraph::{Error, Scene};

use crate::terminal;

pub fn check(paths: &[PathBuf]) -> Result<ExitCode, Error> {
    let mut status = ExitCode::SUCCESS;
    for path in paths {
        for scene in Scene::find(path)? {
            match Scene::load(&scene) {
                Ok(_) => terminal::print(format_args!("ok  {}", scene.display())),
                Err(error) => {
                    terminal::report(&error);
                    status = ExitCode::from(crate::BAD_INPUT);
                }
            }
        }
    }
    Ok(status)
}
