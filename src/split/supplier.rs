//! The part that reads scenes and decodes clips.

use std::collections::BTreeMap;
use std::io::Read;

use tonegraph_director::LoadJob;

use super::clip_pieces::{ClipPiece, Format};
use super::messages::{DeliveryKind, Message, OrderKind, Request, RequestKind, SentHead};
use crate::files::{Assets, Prepared, StreamSource, unopened};
use crate::{Error, Scene};

/// Holds the scenes that the player has, and reads their clips for it. Each call hands its messages to `send`.
#[derive(Default)]
pub struct Supplier {
    scenes: BTreeMap<u32, Scene>,
    /// The files of them all.
    assets: Assets,
    streamed_files: u64,
}

impl Supplier {
    /// Sends a scene to the player. It takes the place of any that has this number, as a reload does.
    pub fn load(&mut self, number: u32, scene: Scene, send: &mut dyn FnMut(Message)) -> Result<(), Error> {
        scene.send(&mut |piece| send(DeliveryKind::Scene(piece.into()).into()))?;
        let changed_clips = self.scenes.get(&number).map(|earlier| scene.edited_clips(earlier)).unwrap_or_default();
        send(DeliveryKind::Load { number, changed_clips }.into());
        self.scenes.insert(number, scene);
        self.gather_files();
        Ok(())
    }

    /// Has the player unload a scene.
    pub fn unload(&mut self, number: u32, send: &mut dyn FnMut(Message)) {
        send(DeliveryKind::Unload { number }.into());
        self.scenes.remove(&number);
        self.gather_files();
    }

    fn gather_files(&mut self) {
        self.assets = Assets::default();
        for scene in self.scenes.values() {
            self.assets.merge(scene.assets().clone());
        }
    }

    /// Answers the player.
    pub fn answer(&mut self, Request(request): Request, send: &mut dyn FnMut(Message)) {
        let (outcome, job) = match request {
            RequestKind::Size(job) => (self.send_size(&job, send), job),
            RequestKind::Read(job) => (self.send_clip(&job, send), job),
        };
        if let Err(error) = outcome {
            send(DeliveryKind::Failure { job, cause: error.to_string() }.into());
        }
    }

    fn send_size(&self, job: &LoadJob, send: &mut dyn FnMut(Message)) -> Result<(), Error> {
        let bytes = self.assets.outline(&job.path)?.budgeted_bytes(job.keeping)?;
        send(DeliveryKind::Size { job: job.clone(), bytes }.into());
        Ok(())
    }

    fn send_clip(&mut self, job: &LoadJob, send: &mut dyn FnMut(Message)) -> Result<(), Error> {
        let outline = self.assets.outline(&job.path)?;
        match self.assets.prepare(&outline, job.keeping)? {
            Prepared::Clip(clip) => {
                for piece in ClipPiece::all_of(&clip) {
                    send(DeliveryKind::Clip { job: job.clone(), piece }.into());
                }
            }
            Prepared::Primed(primed) => {
                let mut bytes = Vec::new();
                outline.file.open()?.read_to_end(&mut bytes).map_err(|error| unopened(&job.path, &error))?;
                self.streamed_files += 1;
                let file = self.streamed_files;
                send(OrderKind::AddFile { file, job: job.clone(), bytes: bytes.into() }.into());

                let head = primed.head();
                let head = SentHead {
                    file,
                    format: Format::of(&head.format),
                    frames: head.frames,
                    loop_frames: head.loop_frames.clone(),
                    start: (&head.start).into(),
                    budgeted_bytes: head.budgeted_bytes,
                };
                send(DeliveryKind::Stream { job: job.clone(), head: head.into() }.into());
            }
        }
        Ok(())
    }
}
