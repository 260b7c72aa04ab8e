//! Writes values into a file's text, and leaves its comments and its layout as they are.

use std::collections::{HashMap, VecDeque};

use serde_json::Value as Json;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, TableLike, Value};

use super::knobs::Knob;
use super::tables::{Table, TableKind};
use crate::Name;

pub(super) struct Edit<'a> {
    pub knob: &'a Knob,
    /// Where the file has each of the knob's parts.
    pub places: Vec<usize>,
    pub value: &'a Json,
}

pub(super) fn edited<'a>(text: &str, edits: impl Iterator<Item = Edit<'a>>) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    for Edit { knob, places, value } in edits {
        let Table { kind, name, .. } = &knob.table;
        let missing = || format!("{} `{name}` is not where it was", kind.name());
        if *kind == TableKind::Bus && find(&mut document, &knob.table).is_none() {
            add_bus(&mut document, name);
        }
        let mut holder = find(&mut document, &knob.table).ok_or_else(missing)?;
        for (part, index) in knob.parts.iter().zip(places) {
            holder = tables_in(holder, &part.key).into_iter().nth(index).ok_or_else(missing)?;
        }
        set(holder, &knob.key, toml_value(value));
    }
    Ok(with_line_ends_of(text, &document.to_string()))
}

/// The library ends every line with a line feed alone. Each gets back its own end, and a new one that of the line before.
fn with_line_ends_of(original: &str, saved: &str) -> String {
    let end_of = |line: &str| if line.ends_with("\r\n") { "\r\n" } else { "\n" };
    let mut ends: HashMap<&str, VecDeque<&str>> = HashMap::new();
    for line in original.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        ends.entry(line.trim_end_matches(['\r', '\n'])).or_default().push_back(end_of(line));
    }
    let mut end = original.split_inclusive('\n').next().map_or("\n", end_of);
    let mut text = String::new();
    for line in saved.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        end = ends.get_mut(content).and_then(VecDeque::pop_front).unwrap_or(end);
        text.extend([content, if line.ends_with('\n') { end } else { "" }]);
    }
    text
}

/// The table or the tables under a key, whether they are written with headers or inline.
fn tables_in<'a>(parent: &'a mut dyn TableLike, key: &str) -> Vec<&'a mut dyn TableLike> {
    match parent.get_mut(key) {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|table| table as &mut dyn TableLike).collect(),
        Some(Item::Value(Value::Array(items))) => {
            items.iter_mut().filter_map(|item| Some(item.as_inline_table_mut()? as &mut dyn TableLike)).collect()
        }
        other => other.and_then(Item::as_table_like_mut).into_iter().collect(),
    }
}

fn name_at(table: &dyn TableLike, key: &str) -> Option<Name> {
    table.get(key)?.as_str().map(Name::from)
}

/// A level's sound has a key `level`, or lies inside the level's table.
fn find<'a>(document: &'a mut DocumentMut, wanted: &Table) -> Option<&'a mut dyn TableLike> {
    let kind = wanted.kind.name();
    let has_name = |table: &dyn TableLike| name_at(table, "name").as_ref() == Some(&wanted.name);
    let is_at_the_top = |table: &dyn TableLike| has_name(table) && name_at(table, "level") == wanted.level;
    if tables_in(document.as_table_mut(), kind).into_iter().any(|table| is_at_the_top(table)) {
        return tables_in(document.as_table_mut(), kind).into_iter().find(|table| is_at_the_top(&**table));
    }
    let mut levels = tables_in(document.as_table_mut(), "level").into_iter();
    let level = levels.find(|level| wanted.level.is_some() && name_at(&**level, "name") == wanted.level)?;
    tables_in(level, kind).into_iter().find(|table| has_name(&**table))
}

fn add_bus(document: &mut DocumentMut, name: &str) {
    let table = InlineTable::from_iter([("name", name)]);
    match document.entry("bus").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(tables) => tables.push(table.into_table()),
        Item::Value(Value::Array(items)) => {
            // It goes on a line of its own if the last one does.
            let prefix = items.iter().last().and_then(|last| last.decor().prefix()?.as_str()).unwrap_or_default();
            let prefix = prefix.rfind('\n').map_or(" ", |start| &prefix[start..]).to_owned();
            items.push_formatted(Value::from(table).decorated(prefix, ""));
        }
        _ => {}
    }
}

fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    if let Some(entry) = table.get_mut(key).and_then(Item::as_table_like_mut) {
        let inner_key = if entry.contains_key("scale_db") { "scale_db" } else { "override_db" };
        return set(entry, inner_key, value);
    }
    if let Some(Item::Value(old)) = table.get_mut(key) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
        return;
    }
    // In an inline table, the space ahead of the closing brace belongs to the last value, and must stay last.
    let last = table.iter_mut().filter_map(|(_, item)| item.as_value_mut()).last();
    if let Some(last) = last.filter(|last| last.decor().suffix().and_then(|suffix| suffix.as_str()) == Some(" ")) {
        last.decor_mut().set_suffix("");
    }
    table.insert(key, Item::Value(value));
}

fn toml_value(value: &Json) -> Value {
    if let Some(pair) = value.as_array() {
        return pair.iter().map(toml_value).collect();
    }
    match (value.as_bool(), value.as_f64()) {
        (Some(is_on), _) => is_on.into(),
        (_, Some(number)) if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).into(),
        (_, number) => number.unwrap_or(f64::NEG_INFINITY).into(),
    }
}
