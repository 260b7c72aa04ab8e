//! The role of the Worker that loads projects.

use serde::Deserialize;
use tonegraph::assets::Memory;
use tonegraph::split::{Request, Setup, Supplier};
use tonegraph::{Error, Loader, Scene, Settings};

use crate::channel::{Channel, send};
use crate::news::News;

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
enum Job {
    /// Gives the worklet its settings, and then its first project if it has one.
    Start {
        project: Option<Project>,
        settings: Option<Box<Settings>>,
        sample_rate: Option<u32>,
        capture: bool,
    },
    Load(Project),
    /// `files` are those that no other project has.
    Unload {
        number: u32,
        files: Vec<String>,
    },
}

#[derive(Deserialize)]
struct Project {
    number: u32,
    path: String,
    script: bool,
}

pub struct Loading {
    files: Memory,
    loader: Loader,
    supplier: Supplier,
}

impl Default for Loading {
    fn default() -> Self {
        let files = Memory::new();
        Self { loader: Loader::new().mount("", files.clone()), files, supplier: Supplier::default() }
    }
}

impl Loading {
    pub fn add_file(&self, message: &[u8]) {
        let mut parts = message.splitn(2, |&byte| byte == 0);
        let path = String::from_utf8_lossy(parts.next().unwrap_or_default());
        self.files.insert(&*path, parts.next().unwrap_or_default());
    }

    pub fn answer(&mut self, request: Request) {
        self.supplier.answer(request, &mut send);
    }

    /// The worklet reports a job that gets as far as that.
    pub fn carry_out(&mut self, json: &[u8]) {
        let job = serde_json::from_slice(json).map_err(|error| Error::Invalid(error.to_string()));
        if let Err(error) = job.and_then(|job| self.try_job(job)) {
            News::Loaded(Some(error.into())).post();
        }
    }

    fn try_job(&mut self, job: Job) -> Result<(), Error> {
        match job {
            Job::Start { project, settings, sample_rate, capture } => {
                let scene = project.as_ref().map(|project| self.read(project)).transpose()?;
                let mut settings = match settings {
                    Some(settings) => settings.mount("", self.files.clone()),
                    None => scene.as_ref().map(Scene::settings).unwrap_or_default(),
                };
                if let Some(sample_rate) = sample_rate {
                    settings = settings.sample_rate(sample_rate);
                }
                let setup = Setup::new(settings)?;
                News::Format { sample_rate: setup.sample_rate(), channels: setup.channels() }.post();
                Channel::Setup.encode(&(setup, capture));
                match project.zip(scene) {
                    Some((project, scene)) => self.supplier.load(project.number, scene, &mut send)?,
                    None => News::Loaded(None).post(),
                }
            }
            Job::Load(project) => self.supplier.load(project.number, self.read(&project)?, &mut send)?,
            Job::Unload { number, files } => {
                self.supplier.unload(number, &mut send);
                for path in files {
                    self.files.remove(path);
                }
            }
        }
        Ok(())
    }

    fn read(&self, project: &Project) -> Result<Scene, Error> {
        let scene = self.loader.load(&project.path)?;
        Ok(if project.script { scene } else { scene.without_script() })
    }
}
