//! The buses that sounds send to. The mixer has a feed to each, which a voice finds by its place in this list.

use tonegraph_graph::voice::MAX_SENDS;
use tonegraph_mixer_model::{BusSend, Mixer, Name};

use super::catalogue::Catalogue;
use crate::error::{Fault, GAINS, in_range};

const MAX_TARGETS: usize = 64;

pub(super) fn check_sends(sends: &[BusSend], mixer: &Mixer) -> Result<(), Fault> {
    if sends.len() > MAX_SENDS {
        return Err(("sends", format!("a sound can have {MAX_SENDS} at most")));
    }
    for send in sends {
        mixer.bus(send.target()).map_err(|error| ("sends", error.to_string()))?;
        in_range("sends", send.level().0, GAINS)?;
        if send.is_pre_fader() {
            return Err(("sends", "a sound's are after its gain, so they can't be `pre_fader`".into()));
        }
    }
    Ok(())
}

/// Gives each send's target a place. Once all are taken, it reuses one that no sound sends to any longer.
pub(super) fn make_room(targets: &mut Vec<Name>, sends: &[BusSend], sounds: &Catalogue) -> Result<(), Fault> {
    let has = |sends: &[BusSend], target: &Name| sends.iter().any(|send| send.target() == target);
    for target in sends.iter().map(BusSend::target) {
        if targets.contains(target) {
            continue;
        } else if targets.len() < MAX_TARGETS {
            targets.push(target.clone());
            continue;
        }
        let is_free =
            |old: &&mut Name| !has(sends, old) && sounds.iter().all(|sound| !has(&sound.definition.sends, old));
        let full = || ("sends", format!("all sounds together can send to {MAX_TARGETS} buses at most"));
        *targets.iter_mut().find(is_free).ok_or_else(full)? = target.clone();
    }
    Ok(())
}
