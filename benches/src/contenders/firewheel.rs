//! Firewheel: a sampler and a panner for each voice, and a volume node for each bus.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use audioadapter_buffers::direct::InterleavedSlice;
use firewheel::backend::BackendProcessInfo;
use firewheel::channel_config::NonZeroChannelCount;
use firewheel::collector::ArcGc;
use firewheel::diff::{Diff, PathBuilder};
use firewheel::node::{NodeID, StreamStatus};
use firewheel::nodes::freeverb::FreeverbNode;
use firewheel::nodes::sampler::{PlayFrom, RepeatMode, SamplerConfig, SamplerNode};
use firewheel::nodes::spatial_basic::SpatialBasicNode;
use firewheel::nodes::volume::VolumeNode;
use firewheel::nodes::volume_pan::VolumePanNode;
use firewheel::sample_resource::SampleResource;
use firewheel::{ActivateInfo, FirewheelConfig, FirewheelContext, Volume};

use super::Render;
use crate::workload::{BUSES, CALLBACK_FRAMES, SAMPLE_RATE, Workload};

type Sample = ArcGc<dyn SampleResource + Send + Sync>;

/// A running context, and what pulls a callback from it.
pub fn activate(events: usize) -> (FirewheelContext, impl FnMut(&mut [f32])) {
    let config =
        FirewheelConfig { immediate_event_capacity: events, event_queue_capacity: events, ..Default::default() };
    let mut context = FirewheelContext::new(config);
    let stream = ActivateInfo {
        sample_rate: NonZeroU32::new(SAMPLE_RATE).unwrap(),
        max_block_frames: NonZeroU32::new(CALLBACK_FRAMES as u32).unwrap(),
        num_stream_in_channels: 0,
        num_stream_out_channels: 2,
        input_to_output_latency_seconds: 0.0,
    };
    let mut processor = context.activate(stream).unwrap();
    let mut elapsed = Duration::ZERO;
    (context, move |output: &mut [f32]| {
        let info = BackendProcessInfo {
            frames: CALLBACK_FRAMES,
            process_timestamp: None,
            duration_since_stream_start: elapsed,
            input_stream_status: StreamStatus::empty(),
            output_stream_status: StreamStatus::empty(),
            dropped_frames: 0,
            process_to_playback_delay: None,
        };
        let input = InterleavedSlice::new(&[0.0f32; 0], 0, CALLBACK_FRAMES).unwrap();
        processor.process(&input, &mut InterleavedSlice::new_mut(output, 2, CALLBACK_FRAMES).unwrap(), info);
        elapsed += Duration::from_secs(CALLBACK_FRAMES as u64) / SAMPLE_RATE;
    })
}

pub fn start(workload: &Workload) -> Render {
    let (mut context, mut process) = activate(6 * workload.voices.len() + 128);
    let mut spatialisers = add_voices(&mut context, workload);
    context.update().unwrap();
    Box::new(move |positions, output| {
        if let Some(positions) = positions {
            for ((id, node), &position) in spatialisers.iter_mut().zip(positions) {
                let moved = SpatialBasicNode { offset: position.into(), ..*node };
                moved.diff(node, PathBuilder::default(), &mut context.event_queue(*id));
                *node = moved;
            }
            context.update().unwrap();
        }
        process(output);
    })
}

fn add_voices(context: &mut FirewheelContext, workload: &Workload) -> Vec<(NodeID, SpatialBasicNode)> {
    let share = |samples: &Vec<f32>| Sample::new_unsized(|| Arc::new(vec![samples.clone()]) as _);
    let samples: Vec<Sample> = workload.clips.iter().map(share).collect();
    let buses = [(); BUSES].map(|()| {
        let bus = context.add_node(VolumeNode::from_decibels(-0.5), None).unwrap();
        context.connect_stereo(bus, context.graph_out_node_id(), false).unwrap();
        bus
    });
    if workload.is_moving() {
        let reverb = context.add_node(FreeverbNode::default(), None).unwrap();
        for &bus in buses.iter() {
            _ = context.connect_stereo(bus, reverb, false).unwrap();
        }
        context.connect_stereo(reverb, context.graph_out_node_id(), false).unwrap();
    }
    let mut spatialisers = Vec::new();
    for voice in &workload.voices {
        let speed = f64::from(voice.pitch) * f64::from(workload.clip_rate) / f64::from(SAMPLE_RATE);
        let mut node = SamplerNode { repeat_mode: RepeatMode::RepeatEndlessly, speed, ..Default::default() };
        let mono = SamplerConfig { channels: NonZeroChannelCount::MONO, ..Default::default() };
        let sampler = context.add_node(node, Some(mono)).unwrap();
        let volume = Volume::Decibels(tonegraph::custom::amplitude_to_db(voice.amplitude));
        let panner = if workload.is_moving() {
            let node = SpatialBasicNode {
                muffle_cutoff_hz: 8000.0,
                ..SpatialBasicNode::from_volume_offset(volume, voice.position)
            };
            spatialisers.push((context.add_node(node, None).unwrap(), node));
            spatialisers[spatialisers.len() - 1].0
        } else {
            context.add_node(VolumePanNode { volume, pan: voice.pan, ..Default::default() }, None).unwrap()
        };
        context.connect(sampler, panner, &[(0, 0), (0, 1)], false).unwrap();
        context.connect_stereo(panner, buses[voice.bus], false).unwrap();
        node.start_from(PlayFrom::Frames((voice.start_s * f64::from(workload.clip_rate)) as u64));
        context.queue_event_for(sampler, SamplerNode::set_dyn_sample_event(samples[voice.clip].clone()));
        context.queue_event_for(sampler, node.sync_play_from_event());
        context.queue_event_for(sampler, node.sync_play_event());
    }
    spatialisers
}
