// The line at the top, and the settings, budgets and memory.

import { byId, setText, textTable } from "./dom.js";
import { mebibytes } from "./figures.js";

/** @typedef {import("./api.js").State} State */

const showLines = textTable("status");

/**
 * @param {State} state
 * @returns {string}
 */
function summarise({ status, world }) {
  const { release, time_s, device, level, is_muted, reload_fault } = status;
  const parts = [
    release,
    `${time_s.toFixed(1)} s`,
    device.active ? `${device.state} on ${device.active.device.name}` : "no sound card",
    `level ${level ?? "none"}`,
    `zone ${world.zone}`,
    is_muted && "all is muted",
    reload_fault && "the last edit was refused",
  ];
  return parts.filter(Boolean).join(" · ");
}

/**
 * A bus and those below it, which follow it in the list.
 * @param {string} top
 * @param {import("./api.js").Bus[]} buses
 * @returns {Set<string>}
 */
function familyOf(top, buses) {
  const [first, ...later] = buses.slice(buses.findIndex(({ name }) => name === top));
  const end = later.findIndex(({ depth }) => depth <= (first?.depth ?? 0));
  return new Set([top, ...later.slice(0, end < 0 ? undefined : end).map(({ name }) => name)]);
}

/**
 * @param {State} state
 * @returns {string[][]}
 */
function describeBudgets({ profile, pool, memory, buses, voices }) {
  if (!profile) {
    return [["platform", "", "none"]];
  }
  const { name, max_voices, clip_memory_mb, bus_voices } = profile;
  const countOn = (/** @type {string} */ top) => {
    const family = familyOf(top, buses);
    return `${voices.filter(({ bus, state }) => state === "playing" && family.has(bus ?? "")).length} playing`;
  };
  return [
    ["platform", "", name],
    ["its voices", `${max_voices ?? "no limit"}`, `${pool.in_use}`],
    ["its clips", clip_memory_mb === null ? "no limit" : `${clip_memory_mb} MiB`, mebibytes(memory.clips)],
    ...Object.entries(bus_voices).map(([bus, most]) => [`its voices on ${bus}`, `${most}`, countOn(bus)]),
  ];
}

/**
 * @param {State} state
 * @returns {void}
 */
export function showStatus(state) {
  const { status, pool, memory, voices_cpu } = state;
  setText(byId("summary", HTMLElement), summarise(state));
  showLines([
    ...describeBudgets(state),
    ["voices in use", "", `${pool.in_use}; peak ${pool.peak}, ${pool.steals} steals, ${pool.underruns} underruns`],
    ["voices' CPU", "", `${(100 * voices_cpu).toFixed(2)}% of a core`],
    ...status.settings.map(({ name, requested, active }) => [name, requested, active]),
    ["clips", "", mebibytes(memory.clips)],
    ["voices' graphs", "", mebibytes(memory.voice_graphs)],
    ...Object.entries({ ...memory.groups, ...memory.streams }).map(([name, bytes]) => [name, "", mebibytes(bytes)]),
  ]);
}
