//! Realtime priority for the thread that renders.

/// Whether it was granted, where that is known. cpal asks on Windows and Android, and macOS needs no asking. On Linux
/// cpal's request does nothing without D-Bus, and its PulseAudio host makes none.
#[cfg(target_os = "linux")]
pub(super) fn promote_this_thread() -> Option<bool> {
    use thread_priority::{RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};

    /// Low among realtime priorities, and within what distributions allow their audio group.
    const PRIORITY: u8 = 5;
    if let Ok(ThreadSchedulePolicy::Realtime(_)) = thread_priority::thread_schedule_policy() {
        return Some(true);
    }
    let priority = ThreadPriority::Crossplatform(PRIORITY.try_into().ok()?);
    let policy = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::RoundRobin);
    Some(thread_priority::set_thread_priority_and_policy(thread_priority::thread_native_id(), priority, policy).is_ok())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn promote_this_thread() -> Option<bool> {
    None
}
