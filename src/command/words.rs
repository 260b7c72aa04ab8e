//! Splits a line into words and `key=value` options, and reads them as types.

use std::collections::{BTreeMap, VecDeque};

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, IntoDeserializer};
use tonegraph_graph::Config;
use tonegraph_graph::suggest::{hint, reword_serde};

use crate::{Decibels, Error};

const MAX_OPTIONS: usize = 256;

/// The value of an option.
pub(super) struct Value {
    pub text: String,
    /// It was in double quotes, so it is text even if it looks like a number.
    pub is_quoted: bool,
}

#[derive(Default)]
pub(super) struct Words {
    plain: VecDeque<String>,
    options: Vec<(String, Value)>,
    /// The options asked for so far, which are the ones that an error can suggest.
    known: Vec<&'static str>,
}

impl Words {
    pub fn split(line: &str) -> Result<Self, Error> {
        let mut words = Self::default();
        let mut letters = line.chars().peekable();
        loop {
            while letters.next_if(|letter| letter.is_whitespace()).is_some() {}
            if matches!(letters.peek(), None | Some('#')) {
                return Ok(words);
            }
            let mut key = None;
            let mut text = String::new();
            let mut is_quoted = false;
            let mut in_quotes = false;
            let mut brackets = 0;
            while let Some(letter) = letters.next_if(|letter| in_quotes || brackets > 0 || !letter.is_whitespace()) {
                match letter {
                    '"' if brackets == 0 => (in_quotes, is_quoted) = (!in_quotes, true),
                    '=' if key.is_none() && !is_quoted => key = Some(std::mem::take(&mut text).to_lowercase()),
                    _ => {
                        let is_list = key.is_some() && !is_quoted && (text.is_empty() || brackets > 0);
                        brackets += i32::from(is_list && letter == '[') - i32::from(brackets > 0 && letter == ']');
                        text.push(letter);
                    }
                }
            }
            if in_quotes || brackets > 0 {
                return Err(Error::Invalid(format!(
                    "a {} is never closed",
                    if in_quotes { "quote" } else { "bracket" }
                )));
            }
            words.push(key, Value { text, is_quoted })?;
        }
    }

    fn push(&mut self, key: Option<String>, value: Value) -> Result<(), Error> {
        match key {
            Some(key) if key.is_empty() || (value.text.is_empty() && !value.is_quoted) => {
                return Err(Error::Invalid("an option is written `key=value`, with no spaces".into()));
            }
            Some(_) if self.options.len() == MAX_OPTIONS => {
                return Err(Error::Invalid(format!("a command can have {MAX_OPTIONS} options at most")));
            }
            Some(key) if self.options.iter().any(|(given, _)| *given == key) => {
                return Err(Error::Invalid(format!("`{key}` is given twice")));
            }
            Some(key) => self.options.push((key, value)),
            None => self.plain.push_back(value.text),
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.options.is_empty()
    }

    /// The next plain word. An error calls it `what`.
    pub fn word<T: FromWord>(&mut self, what: &str) -> Result<T, Error> {
        self.optional_word(what)?.ok_or_else(|| Error::Invalid(format!("{what} is missing")))
    }

    pub fn optional_word<T: FromWord>(&mut self, what: &str) -> Result<Option<T>, Error> {
        self.plain.pop_front().map(|text| read(what, &text)).transpose()
    }

    pub fn option<T: FromWord>(&mut self, key: &'static str) -> Result<Option<T>, Error> {
        self.known.push(key);
        let index = self.options.iter().position(|(given, _)| given == key);
        index.map(|index| read(&format!("`{key}`"), &self.options.remove(index).1.text)).transpose()
    }

    /// The same, but one whose value is a single number is left, since a sound may expose a key of that name.
    pub fn vector_option(&mut self, key: &'static str) -> Result<Option<[f32; 3]>, Error> {
        let is_number = self.options.iter().any(|(given, value)| given == key && f32::from_word(&value.text).is_ok());
        if is_number { Ok(None) } else { self.option(key) }
    }

    pub fn other_options(&mut self) -> Vec<(String, Value)> {
        std::mem::take(&mut self.options)
    }

    /// Takes those of the options that are left whose values are numbers.
    pub fn numbers(&mut self) -> BTreeMap<String, f32> {
        let mut numbers = BTreeMap::new();
        self.options.retain(|(key, value)| {
            // NaN is taken, so that the error is about the value and not the key.
            let number =
                f32::from_word(&value.text).ok().or_else(|| value.text.parse().ok()).filter(|_| !value.is_quoted);
            numbers.extend(number.map(|number| (key.clone(), number)));
            number.is_none()
        });
        numbers
    }

    /// The options that are left, as a table's keys.
    pub fn config(&mut self) -> Config {
        let mut config = Config::new();
        for (key, Value { text, is_quoted }) in self.other_options() {
            let switch = bool::from_word(&text).map(|on| on.to_string());
            config
                .set_text(&key, &if is_quoted { toml::Value::from(text).to_string() } else { switch.unwrap_or(text) });
        }
        config
    }

    /// Fails if anything is left over.
    pub fn finish(self) -> Result<(), Error> {
        match (self.plain.front(), self.options.first()) {
            (Some(word), _) => Err(Error::Invalid(format!("unexpected `{word}`"))),
            (_, Some((key, _))) => Err(Error::Invalid(format!("unknown option `{key}`{}", hint(key, self.known)))),
            _ => Ok(()),
        }
    }
}

pub(super) fn read<T: FromWord>(what: &str, text: &str) -> Result<T, Error> {
    T::from_word(text).map_err(|cause| Error::Invalid(format!("{what}: {cause}")))
}

pub(super) trait FromWord: Sized {
    fn from_word(text: &str) -> Result<Self, String>;
}

impl FromWord for String {
    fn from_word(text: &str) -> Result<Self, String> {
        Ok(text.into())
    }
}

impl FromWord for Vec<String> {
    fn from_word(text: &str) -> Result<Self, String> {
        Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
    }
}

impl FromWord for usize {
    fn from_word(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| format!("`{text}` is not a whole number"))
    }
}

impl FromWord for i32 {
    fn from_word(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| format!("`{text}` is not a whole number from {} to {}", Self::MIN, Self::MAX))
    }
}

impl FromWord for bool {
    fn from_word(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "on" | "true" => Ok(true),
            "off" | "false" => Ok(false),
            _ => Err(format!("`{text}` is neither `on` nor `off`")),
        }
    }
}

impl FromWord for f64 {
    fn from_word(text: &str) -> Result<Self, String> {
        text.parse().ok().filter(|number: &f64| !number.is_nan()).ok_or_else(|| format!("`{text}` is not a number"))
    }
}

impl FromWord for f32 {
    fn from_word(text: &str) -> Result<Self, String> {
        f64::from_word(text).map(|number| number as f32)
    }
}

impl FromWord for Decibels {
    fn from_word(text: &str) -> Result<Self, String> {
        Some(Self(f32::from_word(text)?)).filter(|gain| gain.is_valid()).ok_or(format!("{text} is more than 120 dB"))
    }
}

/// One of an enum's variants, by its name in files.
pub(super) struct Named<T>(pub T);

impl<T: DeserializeOwned> FromWord for Named<T> {
    fn from_word(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let name: StrDeserializer<'_, serde::de::value::Error> = lower.as_str().into_deserializer();
        T::deserialize(name).map(Self).map_err(|error| reword_serde(&error.to_string()))
    }
}
