//! Messages to and from JavaScript.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tonegraph::split::Message;

/// What a message is. `module.ts` has the same list.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Channel {
    /// JSON for the page.
    News,
    /// A capture's bytes, for the page.
    Capture,
    /// For the loader: a path, a zero, and the file's bytes.
    File,
    /// JSON for the loader.
    Job,
    /// Lines of JSON for the worklet.
    Calls,
    /// What the worklet makes its engine from.
    Setup,
    /// For the loader, from the worklet.
    Request,
    /// For the streamer.
    Order,
    /// For the worklet, from either Worker.
    Delivery,
}

#[link(wasm_import_module = "tonegraph")]
unsafe extern "C" {
    safe fn post(channel: Channel, address: *const u8, length: usize);
}

impl Channel {
    pub(crate) fn post(self, bytes: &[u8]) {
        post(self, bytes.as_ptr(), bytes.len());
    }

    pub(crate) fn encode(self, message: &impl Serialize) {
        self.post(&rmp_serde::to_vec_named(message).expect("every message has a serde form"));
    }
}

pub fn send(message: Message) {
    match message {
        Message::Request(request) => Channel::Request.encode(&request),
        Message::Order(order) => Channel::Order.encode(&order),
        Message::Delivery(delivery) => Channel::Delivery.encode(&delivery),
    }
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    rmp_serde::from_slice(bytes).expect("the same module wrote it")
}
