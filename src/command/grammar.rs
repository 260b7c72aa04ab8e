//! How commands are listed.

use super::Instruction;
use super::words::Words;
use crate::Error;

/// A verb, its usage and its parser.
pub(super) type Rule = (&'static str, &'static str, fn(&mut Words) -> Result<Instruction, Error>);

pub(super) type Grammar = &'static [Rule];
