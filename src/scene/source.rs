//! Reads TOML while remembering on which line everything is.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use tonegraph_graph::suggest::{hint, reword_serde};

use crate::Error;
use crate::error::Location;
use crate::files::BACKSLASH_HINT;

pub(super) struct TomlFile {
    path: Arc<Path>,
    text: String,
    line_starts: Vec<usize>,
}

impl TomlFile {
    pub fn new(path: &Path, text: String) -> Self {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(index, _)| index + 1)).collect();
        Self { path: path.into(), text, line_starts }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn parse(&self) -> Result<Spanned<DeValue<'_>>, Error> {
        let table = DeTable::parse(&self.text).map_err(|error| self.fault(&error, 0..0))?;
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    fn locate(&self, offset: usize) -> Location {
        let line = self.line_at(offset);
        let end = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        Location::new(self.path.clone(), line, &self.text[self.line_starts[line - 1]..end])
    }

    fn fault(&self, error: &toml::de::Error, fallback: Range<usize>) -> Error {
        let hint =
            if error.message().contains("escape") || error.message().contains("unicode") { BACKSLASH_HINT } else { "" };
        Error::Invalid(reword_serde(error.message()) + hint).at(&self.locate(error.span().unwrap_or(fallback).start))
    }
}

/// A value of a file, usually a table.
#[derive(Clone, Copy)]
pub(super) struct TomlValue<'a> {
    pub source: &'a TomlFile,
    pub value: &'a Spanned<DeValue<'a>>,
}

impl<'a> TomlValue<'a> {
    pub fn location(self) -> Location {
        self.source.locate(self.value.span().start)
    }

    pub fn get(self, key: &str) -> Option<Self> {
        Some(Self { value: self.value.get_ref().as_table()?.get(key)?, ..self })
    }

    /// Where a key is, or else where the table is.
    pub fn location_of(self, key: &str) -> Location {
        self.get(key).unwrap_or(self).location()
    }

    /// Where each key is.
    pub fn keys(self) -> impl Iterator<Item = (&'a str, Location)> {
        let keys = self.value.get_ref().as_table().into_iter().flat_map(|table| table.keys());
        keys.map(move |key| (&**key.get_ref(), self.source.locate(key.span().start)))
    }

    pub fn allow_only(self, known: &[&str]) -> Result<(), Error> {
        self.keys().find(|(key, _)| !known.contains(key)).map_or(Ok(()), |(key, location)| {
            Err(Error::Invalid(format!("unknown key `{key}`{}", hint(key, known.iter().copied()))).at(&location))
        })
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T, Error> {
        T::deserialize(ValueDeserializer::from(self.value.clone()))
            .map_err(|e| self.source.fault(&e, self.value.span()))
    }

    /// Reads a table, but for some keys that are read on their own.
    pub fn read_without<T: DeserializeOwned>(self, keys: &[&str]) -> Result<T, Error> {
        let mut value = self.value.clone();
        if let DeValue::Table(table) = value.get_mut() {
            for key in keys.iter() {
                _ = table.remove(*key);
            }
        }
        TomlValue { source: self.source, value: &value }.read()
    }

    pub fn read_key<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>, Error> {
        self.get(key).map(Self::read).transpose()
    }

    /// The `[[key]]` tables.
    pub fn tables(self, key: &str) -> Result<Vec<Self>, Error> {
        let Some(list) = self.get(key) else { return Ok(Vec::new()) };
        let tables = list.value.get_ref().as_array().filter(|items| items.iter().all(|item| item.get_ref().is_table()));
        let misshapen =
            || Error::Invalid(format!("`{key}` is a list of tables: write `[[{key}]]`")).at(&list.location());
        Ok(tables.ok_or_else(misshapen)?.iter().map(|value| Self { value, ..self }).collect())
    }

    /// Each line of a string, with its place in the file.
    pub fn lines(self) -> Result<Vec<(String, Location)>, Error> {
        let text = self.read::<String>()?;
        let span = self.value.span();
        // TOML drops a line break that comes straight after the opening quotes.
        let opens_line = self.source.text[span.clone()].trim_start_matches(['"', '\'']).starts_with(['\r', '\n']);
        let first = self.source.line_at(span.start) + usize::from(opens_line);
        let last = self.source.line_at(span.end);
        let locate = |(index, line): (usize, &str)| {
            (line.into(), Location::new(self.source.path.clone(), (first + index).min(last), line))
        };
        Ok(text.lines().enumerate().map(locate).collect())
    }
}
