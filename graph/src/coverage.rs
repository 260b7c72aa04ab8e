//! Tells whether a value's serde form shows all of it.
//!
//! Serde never mentions a `#[serde(skip)]` field, but the fields that it does show then take less room than their struct.
//! So does padding, which can't be told from a small hidden field, and so counts as one.

use std::fmt::{self, Display};

use serde::Serialize;
use serde::ser::{self, Impossible, Serializer};

/// Whether two values of this type that serialise alike are sure to be alike.
pub(crate) fn is_fully_serialised<T: Serialize + ?Sized>(value: &T) -> bool {
    check(value).is_ok()
}

fn check<T: Serialize + ?Sized>(value: &T) -> Result<(), Hidden> {
    value.serialize(Probe { size: size_of_val(value) })
}

#[derive(Debug)]
struct Hidden;

impl Display for Hidden {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a part of it is not serialised")
    }
}

impl std::error::Error for Hidden {}

impl ser::Error for Hidden {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }
}

/// Serialises a value of `size` bytes to nothing.
struct Probe {
    size: usize,
}

impl Probe {
    fn shows(self, size: usize) -> Result<(), Hidden> {
        if size == self.size { Ok(()) } else { Err(Hidden) }
    }
}

macro_rules! numbers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, _: $type) -> Result<(), Hidden> {
            self.shows(size_of::<$type>())
        }
    )*};
}

impl Serializer for Probe {
    type Ok = ();
    type Error = Hidden;
    type SerializeSeq = Items;
    type SerializeTuple = Items;
    type SerializeMap = Items;
    type SerializeStruct = Fields;
    type SerializeTupleStruct = Impossible<(), Hidden>;
    type SerializeTupleVariant = Impossible<(), Hidden>;
    type SerializeStructVariant = Impossible<(), Hidden>;

    numbers! {
        serialize_bool: bool, serialize_char: char, serialize_f32: f32, serialize_f64: f64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64
    }

    fn serialize_str(self, _: &str) -> Result<(), Hidden> {
        Ok(())
    }

    fn serialize_bytes(self, _: &[u8]) -> Result<(), Hidden> {
        Ok(())
    }

    fn serialize_none(self) -> Result<(), Hidden> {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Hidden> {
        check(value)
    }

    fn serialize_unit(self) -> Result<(), Hidden> {
        self.shows(0)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Hidden> {
        self.shows(0)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, _: &str) -> Result<(), Hidden> {
        if self.size <= 1 { Ok(()) } else { Err(Hidden) }
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<(), Hidden> {
        self.shows(size_of_val(value))?;
        check(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        value: &T,
    ) -> Result<(), Hidden> {
        check(value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Items, Hidden> {
        Ok(Items)
    }

    fn serialize_tuple(self, _: usize) -> Result<Items, Hidden> {
        Ok(Items)
    }

    /// One of an unknown length is a struct with `#[serde(flatten)]`.
    fn serialize_map(self, length: Option<usize>) -> Result<Items, Hidden> {
        length.map(|_| Items).ok_or(Hidden)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Fields, Hidden> {
        Ok(Fields { whole: self, shown: 0 })
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Impossible<(), Hidden>, Hidden> {
        Err(Hidden)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Impossible<(), Hidden>, Hidden> {
        Err(Hidden)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Impossible<(), Hidden>, Hidden> {
        Err(Hidden)
    }
}

struct Fields {
    whole: Probe,
    shown: usize,
}

impl ser::SerializeStruct for Fields {
    type Ok = ();
    type Error = Hidden;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, _: &str, value: &T) -> Result<(), Hidden> {
        self.shown += size_of_val(value);
        check(value)
    }

    fn end(self) -> Result<(), Hidden> {
        self.whole.shows(self.shown)
    }
}

/// The members of a list or a map, which shows them all.
struct Items;

macro_rules! items {
    ($($collection:ident: $($method:ident)*;)*) => {$(
        impl ser::$collection for Items {
            type Ok = ();
            type Error = Hidden;

            $(fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Hidden> {
                check(item)
            })*

            fn end(self) -> Result<(), Hidden> {
                Ok(())
            }
        }
    )*};
}

items! {
    SerializeSeq: serialize_element;
    SerializeTuple: serialize_element;
    SerializeMap: serialize_key serialize_value;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default, Serialize)]
    struct Plain {
        gain: f32,
        limit: Option<f32>,
        points: Vec<[f32; 2]>,
        count: u32,
    }

    #[derive(Default, Serialize)]
    struct Skipping {
        gain: f32,
        is_on: bool,
        #[serde(skip)]
        _is_inverted: bool,
    }

    #[derive(Default, Serialize)]
    struct Nesting {
        stages: Vec<Skipping>,
    }

    #[test]
    fn plain_fields_are_all_shown() {
        assert!(is_fully_serialised(&Plain { limit: Some(1.0), points: vec![[0.0; 2]], ..Plain::default() }));
    }

    #[test]
    fn a_skipped_field_is_found_even_where_it_fits_in_padding() {
        assert!(!is_fully_serialised(&Skipping::default()));
    }

    #[test]
    fn a_skipped_field_is_found_inside_a_list() {
        assert!(!is_fully_serialised(&Nesting { stages: vec![Skipping::default()] }));
    }
}
