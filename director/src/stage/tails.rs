//! When the zones' reverb is emptied. All buses share its rooms, so it follows the buses that have fed them.

use tonegraph_mixer_model::{Layer, Mixer};

use super::Stage;

/// A reason to empty the rooms.
pub(crate) struct Clearing {
    fade_ms: f32,
    /// What comes next is to ring in other rooms, since these may take long to fade.
    is_new_level: bool,
}

impl Stage {
    /// What a change to `next` means for the tails. Call it while the desk still has the earlier mixer.
    pub(crate) fn clearing_for(&self, next: &Mixer) -> Option<Clearing> {
        let earlier = &self.desk.mixer;
        let buses = || self.world.stands.all.iter().filter_map(|stand| stand.lineage.first());
        let is_silenced = |bus: &str| next.is_silenced_by_loading(bus) && !earlier.is_silenced_by_loading(bus);
        let fade_ms = |layer: Layer| next.fade_ms(earlier, layer).unwrap_or(0.0);

        let is_flushed = |bus: &str| next.has_flushed(bus, earlier) && !earlier.is_silenced_by_loading(bus);
        let flush = buses().any(|bus| is_flushed(bus)).then_some(0.0);
        let loading = buses().any(|bus| is_silenced(bus)).then(|| fade_ms(Layer::Loading));
        let is_new_level = next.has_changed_level(earlier) && buses().any(|bus| !next.is_persistent(bus));
        let level = is_new_level.then(|| fade_ms(Layer::Level));
        let fade_ms = [flush, loading, level].into_iter().flatten().reduce(f32::min)?;
        Some(Clearing { fade_ms, is_new_level })
    }

    pub(crate) fn clear_rooms(&mut self, clearing: Clearing) {
        if !self.desk.fittings.reverb || self.time() == 0 {
            return;
        }
        self.world.rooms.flush(clearing.fade_ms / 1000.0, &mut self.controller);
        if clearing.is_new_level {
            self.world.rooms.vacate();
        }
    }
}
