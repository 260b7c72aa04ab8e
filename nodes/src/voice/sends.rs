//! Mixes the copies of a voice that go to other buses. Each is as loud as the voice arrives, and is panned among the speakers.

use tonegraph_graph::Ramp;
use tonegraph_graph::voice::{Packet, Placement};

use super::as_point;
use crate::mixing::pan_route;
use crate::spatial::speakers;

/// `pan` is the lane's across this block.
#[inline(never)]
pub(super) fn mix_sends(packet: &mut Packet<'_>, index: usize, pan: Ramp) {
    for (slot, gain) in packet.lanes[index].shares(packet.owed_gain[index]) {
        for send in packet.sends[index].iter().filter(|send| send.gain > 0.0) {
            if let Some(feed) = packet.destinations.feed(slot, send.feed) {
                mix_copy(packet, index, feed, gain.times(Ramp::steady(send.gain)), pan);
            }
        }
    }
}

fn mix_copy(packet: &mut Packet<'_>, index: usize, feed: u32, gain: Ramp, pan: Ramp) {
    let lane = &packet.lanes[index];
    let samples = &packet.wire[index];
    let course = packet.placed.contains(index).then(|| &packet.courses[index]);
    let layout = packet.destinations.layout(feed);
    let channels = packet.destinations.mix_into(feed);

    let direct = course.map_or(gain, |course| gain.times(course.ramp(|placement| placement.direct)));
    let [starts, ends] = [pan.start, pan.end].map(|pan| pan_route(lane.layout, lane.channel.into(), layout, pan));
    for ((channel, start), (_, end)) in starts.into_iter().zip(ends) {
        if let Some(channel) = channels.get_mut(channel) {
            channel.add_scaled(samples, direct.times(Ramp { start, end }));
        }
    }

    let Some(course) = course else { return };
    let with_direction = |placement: &Placement| placement.speakers + placement.own_filter + placement.bed;
    let placed = as_point(lane, gain.times(course.ramp(with_direction)));
    let starts = speakers::pan(layout, course.before.direction);
    let ends = speakers::pan(layout, course.now.direction);
    for (channel, (start, end)) in channels.iter_mut().zip(starts.into_iter().zip(ends)) {
        channel.add_scaled(samples, placed.times(Ramp { start, end }));
    }
}
