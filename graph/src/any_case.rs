//! Reads fixed values, such as `"Shuffle"`, in any case.

use std::fmt;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IntoDeserializer, Unexpected, VariantAccess, Visitor,
};

/// Implements `Deserialize` for an enum of plain variants, whose names in files are those in snake case.
#[doc(hidden)]
#[macro_export]
macro_rules! deserialize_in_any_case {
    ($type:ident: $($variant:ident),+) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(rename_all = "snake_case")]
                enum Value {
                    $($variant),+
                }
                // Formats that write a variant's number need the list in its order, and a new variant must not be missed.
                const _: () = {
                    $(assert!($type::$variant as usize == Value::$variant as usize);)+
                    let _ = |value: $type| match value { $($type::$variant)|+ => () };
                };
                Ok(match Value::deserialize($crate::any_case::AnyCase(deserializer))? {
                    $(Value::$variant => Self::$variant),+
                })
            }
        }
    };
}

/// Hands an enum its variant's name in lower case, with underscores for spaces.
#[derive(Debug)]
pub struct AnyCase<D>(pub D);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for AnyCase<D> {
    type Error = D::Error;

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let variant = self.0.deserialize_enum(name, variants, VariantName(variants))?;
        visitor.visit_enum(variant.into_deserializer())
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

/// Finds which of these variants is meant.
#[derive(Clone, Copy)]
struct VariantName(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for VariantName {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<&'static str, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl<'de> Visitor<'de> for VariantName {
    type Value = &'static str;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "one of `{}`", self.0.join("`, `"))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<&'static str, A::Error> {
        let (name, content) = data.variant_seed(self)?;
        content.unit_variant().map(|()| name)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<&'static str, E> {
        let joined = text.replace(' ', "_");
        self.0
            .iter()
            .copied()
            .find(|name| name.eq_ignore_ascii_case(&joined))
            .ok_or_else(|| E::unknown_variant(text, self.0))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<&'static str, E> {
        let name = usize::try_from(number).ok().and_then(|index| self.0.get(index));
        name.copied().ok_or_else(|| E::invalid_value(Unexpected::Unsigned(number), &self))
    }
}
