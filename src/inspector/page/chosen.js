// What has been clicked, which several panels follow.

export const chosen = {
  /** @type {{ voice: number, sound: string, bus: string | null } | null} */
  play: null,
  /** @type {import("./api.js").Table | null} The one that is being tuned. */
  table: null,
  /** @type {{ sound: string, bus: string | null } | null} Its way is lit up in the graph. */
  way: null,
};

/**
 * @param {{ voice: number, sound: string, bus: string | null }} play
 * @returns {void}
 */
export function choosePlay({ voice, sound, bus }) {
  chosen.play = { voice, sound, bus };
  chosen.way = { sound, bus };
}

/**
 * @param {import("./api.js").Table["kind"]} kind
 * @param {string} name
 * @returns {void}
 */
export function chooseTable(kind, name) {
  chosen.table = { kind, name };
  if (kind === "sound") {
    chosen.way = { sound: name, bus: null };
  }
}
