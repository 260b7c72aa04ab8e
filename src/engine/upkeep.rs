//! What must be done now and then, whatever the program does: reading clips, and freeing what is no longer needed.

use tonegraph_director::ClipRequest;

use super::Locked;

impl Locked<'_> {
    /// Starts on the clips that are wanted. With `waits`, or with no thread for that, it reads them before it returns.
    ///
    /// A script always waits for its clips, so that it sounds the same live as offline.
    pub fn fetch_clips(&mut self, waits: bool) {
        let waits = waits && self.loader.can_read();
        loop {
            while self.director.library.clips.sweep() {
                self.give_way();
            }
            let mut requests = self.director.library.clips.take_requests();
            if waits {
                // The loader's thread may have been given some meanwhile. Whichever thread is first with a clip supplies it.
                requests.extend(self.director.library.clips.unfinished());
            }
            if !requests.is_empty() {
                // Those that were unloaded must be gone before the budget is asked for their room.
                self.free_garbage();
            }
            for request in requests {
                self.fetch_clip(request, waits);
            }
            self.hurry_clips();
            self.director.settle();
            // The music may have just let go of the last level's track.
            if !self.director.retry_crowded_clips() {
                return;
            }
        }
    }

    /// Has the loader's thread read next the clips that plays wait for.
    fn hurry_clips(&mut self) {
        for request in self.director.library.clips.take_urgent_requests() {
            if let Some(job) = self.director.library.clips.job(request) {
                let mut fetch = self.loader.fetch(job, &self.resources.assets);
                fetch.is_urgent = true;
                self.loader.start(fetch);
            }
        }
    }

    fn fetch_clip(&mut self, request: ClipRequest, waits: bool) {
        let Some(job) = self.director.library.clips.job(request) else { return };
        let fetch = self.loader.fetch(job, &self.resources.assets);
        if self.loader.works_in_background() && !waits {
            self.loader.start(fetch);
            return self.give_way();
        }
        let outlined = self.unlocked(|| fetch.outline());
        if let Some(outline) = fetch.admit(outlined, &mut self.director) {
            let media = self.unlocked(|| fetch.read(outline));
            fetch.finish(media, &mut self.director);
        }
    }

    /// Frees what the renderer and the clips' bank are done with.
    pub fn free_garbage(&mut self) {
        let garbage = self.controller().take_garbage();
        let clips = self.director.library.clips.take_discarded();
        self.discard((garbage, clips));
        self.director.library.clips.forget_freed();
    }

    pub fn tidy(&mut self) {
        self.director.catch_up();
        self.free_garbage();
        self.prune_graph();
        self.remove_dropped_buses();
        if let Some(meter) = &mut self.loudness {
            meter.catch_up();
        }
        while self.deliver_clip() {
            self.give_way();
        }
        self.fetch_clips(false);
        self.pump_streams();
    }

    /// Feeds the streams, if no thread does.
    pub fn pump_streams(&mut self) {
        self.loader.pump();
    }

    fn deliver_clip(&mut self) -> bool {
        let core = &mut **self;
        core.loader.deliver(&mut core.director)
    }
}
