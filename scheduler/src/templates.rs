//! The voice templates that the renderer has been given.

use std::sync::Arc;

use tonegraph_graph::suggest::hint;
use tonegraph_graph::voice::VoiceTemplate;
use tonegraph_graph::{Diagram, GraphError, Param, fold_name};

use crate::error::ControlError;
use crate::settings::Settings;
use crate::voice_graph::GraphCompiler;
use crate::voices::{Bank, MAX_TEMPLATES};

#[derive(Default)]
pub(crate) struct Templates {
    records: Vec<TemplateRecord>,
    /// For each of the renderer's banks, its template.
    owners: Vec<usize>,
}

struct TemplateRecord {
    name: String,
    /// Where new voices go.
    bank: usize,
    template: VoiceTemplate,
    /// The built-in ones, then each stage's.
    params: Arc<[Param]>,
    stage_paths: Vec<Arc<str>>,
}

impl Templates {
    /// Records a template, and returns its render-side half.
    pub fn add(&mut self, name: &str, template: VoiceTemplate, settings: &Settings) -> Result<Bank, ControlError> {
        let name = fold_name(name).into_owned();
        let invalid = |cause: String| ControlError::InvalidTemplate { name: name.clone(), cause };
        if name.is_empty() || name.contains(|letter: char| letter == ':' || letter.is_control()) {
            return Err(invalid("a name can't be empty, or hold a colon or a control character".into()));
        } else if self.find(&name).is_ok() {
            return Err(invalid("the name is taken".into()));
        } else if self.records.len() == MAX_TEMPLATES {
            return Err(invalid(format!("an engine can have {MAX_TEMPLATES} templates at most")));
        }
        let mut params = vec![
            Param::gain("gain_db", 0.0),
            Param::new("pitch", 1.0, 0.001..=1000.0),
            Param::new("pan", 0.0, -1.0..=1.0),
        ];
        let mut stage_paths: Vec<Arc<str>> = Vec::new();
        for (index, stage) in template.stages().enumerate() {
            for param in stage.params() {
                param.check(stage.kind(), param.value())?;
                if params.iter().any(|earlier| earlier.name() == param.name()) {
                    return Err(invalid(format!("it has two parameters named `{}`", param.name())));
                }
                params.push(param);
            }
            let path = format!("voice/{name}/{}", stage.kind());
            let is_repeat = stage_paths.iter().any(|earlier| **earlier == path);
            stage_paths.push(if is_repeat { format!("{path}.{index}") } else { path }.into());
        }
        let bank = Bank::new(&name, &template, settings).map_err(|cause| invalid(cause.to_string()))?;
        self.owners.push(self.records.len());
        self.records.push(TemplateRecord {
            name,
            bank: self.owners.len() - 1,
            template,
            params: params.into(),
            stage_paths,
        });
        Ok(bank)
    }

    /// New render-side halves of every template, for new voices to use.
    pub fn rebuild(&mut self, settings: &Settings) -> Result<Vec<Bank>, ControlError> {
        let build = |TemplateRecord { name, template, .. }: &TemplateRecord| {
            Bank::new(name, template, settings)
                .map_err(|cause| ControlError::InvalidTemplate { name: name.clone(), cause: cause.to_string() })
        };
        let banks = self.records.iter().map(build).collect::<Result<_, _>>()?;
        for (index, record) in self.records.iter_mut().enumerate() {
            record.bank = self.owners.len();
            self.owners.push(index);
        }
        Ok(banks)
    }

    /// One that resamples as the first template does.
    pub fn graph_compiler(&self, settings: &Settings) -> Option<GraphCompiler> {
        Some(GraphCompiler::new(*settings, &self.records.first()?.template))
    }

    pub fn bank(&self, template: usize) -> usize {
        self.records[template].bank
    }

    /// The template of a bank.
    pub fn owner(&self, bank: usize) -> Option<usize> {
        self.owners.get(bank).copied()
    }

    pub fn find(&self, name: &str) -> Result<usize, ControlError> {
        let folded = fold_name(name);
        let names = || self.records.iter().map(|record| record.name.as_str());
        let unknown = || ControlError::UnknownTemplate { name: name.into(), hint: hint(name, names()) };
        names().position(|known| known == folded).ok_or_else(unknown)
    }

    pub fn name(&self, template: usize) -> &str {
        &self.records[template].name
    }

    pub fn params(&self, template: usize) -> &Arc<[Param]> {
        &self.records[template].params
    }

    /// Checks a value, and returns the parameter's index with the value in the renderer's unit.
    pub fn resolve(&self, template: usize, sound: &str, name: &str, value: f32) -> Result<(usize, f32), GraphError> {
        let params = self.params(template);
        let sound = if sound.is_empty() { "voice" } else { sound };
        let index = params.iter().position(|param| param.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            GraphError::UnknownParam {
                node: sound.into(),
                param: name.into(),
                hint: hint(name, params.iter().map(Param::name)),
            }
        })?;
        params[index].check(sound, value)?;
        Ok((index, params[index].to_rendered(value)))
    }

    pub fn stage_path(&self, bank: usize, stage: usize) -> &Arc<str> {
        &self.records[self.owners[bank]].stage_paths[stage]
    }

    /// Adds each template's chain, leading into every one of `inputs`.
    pub fn draw(&self, diagram: &mut Diagram, inputs: &[&str]) {
        for record in &self.records {
            for (stage, path) in record.template.stages().zip(&record.stage_paths) {
                let params = stage
                    .params()
                    .iter()
                    .map(|param| format!(" {}={}", param.name(), param.value()))
                    .collect::<String>();
                let detail = format!("{} {}", stage.kind(), stage.settings());
                diagram.node(path.to_string(), format!("{}{params} | per voice", detail.trim_end()));
            }
            for pair in record.stage_paths.windows(2) {
                diagram.edge(pair[0].to_string(), pair[1].to_string(), String::new());
            }
            for input in inputs {
                let feeds = record
                    .template
                    .stages()
                    .position(|stage| stage.side_input().is_some_and(|end| input.ends_with(end)));
                let stage = &record.stage_paths[feeds.unwrap_or(record.stage_paths.len() - 1)];
                diagram.edge(stage.to_string(), input.to_string(), Diagram::CHOSEN_BY_VOICES.into());
            }
        }
    }
}
