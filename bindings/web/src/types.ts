// Options and events. Their keys are those of scene files and scripts, so the whole manual applies.

/** X is to the right, Y is up, and −Z is ahead. */
export type Vector = readonly [number, number, number];

/** What it leaves out stays as it is. */
export interface Pose {
  at?: Vector;
  facing?: Vector;
  up?: Vector;
  /** Without it, Doppler goes by the moves. */
  velocity?: Vector;
  /** The size of a large source, such as a river. */
  size?: Vector;
  /** Glides there in this time. */
  over_s?: number;
  /** Marks a jump, which has no Doppler. */
  teleport?: boolean;
}

/** A scene's `[engine]` table. */
export interface Settings {
  sample_rate?: number;
  output?: "mono" | "stereo" | "headphones" | "3.0" | "quad" | "5.0" | "5.1" | "6.1" | "7.1";
  seed?: number;
  limiter?: boolean;
  max_voices?: number;
  resampler?: "fast" | "good" | "best";
  /** The path of a SOFA file among the first project's files. */
  hrtf?: string;
  hrtf_voices?: number;
  clip_memory_mb?: number;
  locale?: string;
}

export type Switch = "now" | "beat" | "bar" | "end" | "marker";
export type LinePriority = "low" | "normal" | "high" | "critical";
export type Easing = "linear" | "in" | "out" | "in_out" | "equal_power";

export interface PlayOptions {
  bus?: string;
  gain_db?: number;
  pitch?: number;
  pan?: number;
  tempo?: number;
  start_s?: number;
  /** Fades in. */
  fade_ms?: number;
  loop?: boolean;
  priority?: number;
  /** Waits for the music. */
  on?: Switch;
  /** Tags for the sound's variants. */
  context?: string[];
  /** Makes it positional. */
  pose?: Pose;
  privacy?: number;
  /** Keys that the sound's source and effects expose. */
  params?: Record<string, number>;
}

export interface EmitterOptions {
  pose?: Pose;
  tags?: string[];
  privacy?: number;
  cull?: boolean;
  max_voices?: number;
  occlusion?: number;
}

export interface Tween {
  over_s?: number;
  easing?: Easing;
}

export type StopReason =
  | "finished"
  | "explicit"
  | "reclaimed"
  | "input_removed"
  | "budget"
  | "level_change"
  | "faded"
  | "concurrency"
  | "interrupted"
  | "shutdown"
  | "clip_failed";

export type RefuseReason =
  | "no_voice"
  | "budget"
  | "concurrency"
  | "cooldown"
  | "unknown_sound"
  | "missing_clip"
  | "not_loaded"
  | "invalid"
  | "expired"
  | "cancelled"
  | "inaudible"
  | "private"
  | "backlog"
  | "chance";

export type MusicState = "idle" | "playing" | "crossfading" | "paused" | "stopping";

/** JSON has no infinity. */
export type Decibels = number | "-inf";

/** The fields of each kind of event. */
export interface EventFields {
  engine_ready: unknown;
  level_ready: { level: string };
  group_ready: { group: string };
  clip_failed: { clip: string; cause: string };
  started: { sound: string; clip: string };
  stopped: { sound: string; reason: StopReason };
  refused: { sound: string; reason: RefuseReason };
  virtualised: { sound: string };
  resumed: { sound: string };
  starved: { sound: string };
  pool_exhausted: { capacity: number };
  volume_changed: { bus: string; old_db: Decibels; new_db: Decibels };
  mute_changed: { bus: string | null; muted: boolean };
  layer_changed: { bus: string; layer: string; old_db: Decibels; new_db: Decibels };
  ducking: { rule: string; active: boolean };
  music_state: { state: MusicState; playlist: string | null };
  beat: { bar: number; beat: number };
  bar: { bar: number };
  marker: { sound: string; name: string };
  subtitle: { text: string; speaker: string | null; duration_s: number };
  zone_entered: { zone: string };
  command_failed: { cause: string };
  node_reset: { node: string };
  overflow: { count: number };
}

export type EventName = keyof EventFields;

/** Something that happened, on a frame of the engine's clock. */
export type EngineEvent<Name extends EventName = EventName> = {
  [Each in Name]: { event: Each; frame: number } & EventFields[Each];
}[Name];

export interface VoiceView {
  sound: string;
  bus: string | null;
  state: "waiting" | "playing" | "virtual" | "paused" | "stopping";
  position: Vector | null;
  distance_m: number | null;
  occlusion: number | null;
  /** The corners of each way by which it is heard. */
  routes: Vector[][];
}

export interface Box {
  min: Vector;
  max: Vector;
}

/** The engine at one moment. It has all the fields of Rust's `Inspection`, of which these are typed. */
export interface Inspection {
  status: { time_s: number; level: string | null };
  plays: number;
  voices: VoiceView[];
  music: MusicState;
  playlist: string | null;
  memory: { clips: number };
  world: {
    listeners: { name: string; position: Vector; facing: Vector }[];
    zone: string;
    zones: (Box & { name: string })[];
    walls: Box[];
    emitters: number;
  };
}
