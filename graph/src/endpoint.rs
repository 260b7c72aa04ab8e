//! Ways to refer to a node or one of its ports.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::{GraphError, NodeId};

/// One end of an edge: `"node"`, `"node:port"`, a [`NodeId`], or a `(NodeId, "port")` pair.
#[derive(Clone, Copy, Debug)]
pub struct Endpoint<'a> {
    pub(crate) node: NodeRef<'a>,
    pub(crate) port: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum NodeRef<'a> {
    Name(&'a str),
    Id(NodeId),
}

impl<'a> From<&'a str> for Endpoint<'a> {
    fn from(text: &'a str) -> Self {
        match text.split_once(':') {
            Some((name, port)) => Self { node: NodeRef::Name(name), port: Some(port) },
            None => Self { node: NodeRef::Name(text), port: None },
        }
    }
}

impl<'a> From<&'a String> for Endpoint<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl From<NodeId> for Endpoint<'_> {
    fn from(id: NodeId) -> Self {
        Self { node: NodeRef::Id(id), port: None }
    }
}

impl<'a> From<(NodeId, &'a str)> for Endpoint<'a> {
    fn from((id, port): (NodeId, &'a str)) -> Self {
        Self { node: NodeRef::Id(id), port: Some(port) }
    }
}

/// The form in which names are stored and compared: lower case, with each accent joined to its letter.
pub fn fold_name(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        name.into()
    } else {
        name.to_lowercase().nfc().collect::<String>().into()
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), GraphError> {
    let cause = if name.split('/').any(|part| part.trim().is_empty()) {
        "it, or a part of it between slashes, is empty"
    } else if name.len() > 4096 {
        "it is longer than 4096 bytes"
    } else if name.contains(':') {
        "a colon introduces a port"
    } else if name.contains(char::is_control) {
        "it holds a control character"
    } else {
        return Ok(());
    };
    Err(GraphError::InvalidName { name: name.chars().take(200).collect(), cause })
}
