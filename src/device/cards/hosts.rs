//! Keeps one of each host for the whole process, each on a thread that never ends.
//!
//! A PulseAudio host that is dropped often keeps its connection, and the server takes only 64 from all programs. On Windows,
//! cpal's COM enumerator belongs to the first thread that uses it, and breaks when that thread ends.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cpal::traits::HostTrait;
use cpal::{Host, HostId};

use super::alsa::hush;

/// A host that takes longer, such as one whose server is frozen, is left out for now.
const PATIENCE: Duration = Duration::from_secs(3);

/// Where a keeper is to send its host. It is dropped if there is none.
type Request = Sender<Arc<Host>>;

static KEEPERS: LazyLock<Mutex<HashMap<HostId, Sender<Request>>>> = LazyLock::new(Mutex::default);

/// The hosts that work, with the usual one first.
pub(super) fn hosts() -> Vec<Arc<Host>> {
    hush();
    let mut ids = cpal::available_hosts();
    // cpal's own `default_host` would make another.
    ids.sort_by_key(|&id| match name_of(id).as_str() {
        "pipewire" => 0,
        "pulseaudio" => 1,
        "jack" | "asio" => 3,
        _ => 2,
    });
    let answers: Vec<_> = ids.into_iter().map(ask_for).collect();
    let deadline = Instant::now() + PATIENCE;
    let time_left = || deadline.saturating_duration_since(Instant::now());
    answers.iter().filter_map(|answer| answer.recv_timeout(time_left()).ok()).collect()
}

/// In lower case.
pub(super) fn name_of(id: HostId) -> String {
    id.to_string().to_lowercase()
}

fn ask_for(id: HostId) -> Receiver<Arc<Host>> {
    let (request, answer) = channel();
    let mut keepers = KEEPERS.lock().unwrap_or_else(PoisonError::into_inner);
    let keeper = keepers.entry(id).or_insert_with(|| {
        let (keeper, requests) = channel();
        let _ = std::thread::Builder::new().name("tonegraph host".into()).spawn(move || keep(id, &requests));
        keeper
    });
    // Its thread could not be started, or has panicked. The next call starts another.
    if keeper.send(request).is_err() {
        keepers.remove(&id);
    }
    answer
}

fn keep(id: HostId, requests: &Receiver<Request>) {
    // One whose server has been restarted fails for good.
    let works = |host: &Arc<Host>| host.devices().is_ok();
    let mut kept = None;
    for request in requests {
        hush();
        kept = kept.filter(works).or_else(|| cpal::host_from_id(id).ok().map(Arc::new).filter(works));
        if let Some(host) = &kept {
            let _ = request.send(host.clone());
        }
    }
}
