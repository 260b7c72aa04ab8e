// Numbers as people read them.

/** The bottom of a fader and of a meter. */
export const FLOOR_DB = -60;

/**
 * @param {import("./api.js").Decibels} gain
 * @returns {string}
 */
export function decibels(gain) {
  return gain === "-inf"
    ? "−∞"
    : gain
        .toFixed(1)
        .replace(/^-0\.0$/, "0.0")
        .replace("-", "−");
}

/**
 * @param {import("./api.js").Decibels} gain
 * @returns {number}
 */
export function aboveFloor(gain) {
  return gain === "-inf" ? FLOOR_DB : Math.max(gain, FLOOR_DB);
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function mebibytes(bytes) {
  return `${(bytes / 2 ** 20).toFixed(2)} MiB`;
}

/**
 * @param {import("./api.js").Table} table
 * @returns {string}
 */
export function titleOf({ kind, name, level }) {
  return `${kind} ${name}${level ? ` of level ${level}` : ""}`;
}

/**
 * @param {unknown} value
 * @returns {string} A number has no more digits than the engine keeps.
 */
export function brief(value) {
  if (Array.isArray(value)) {
    return `[${value.map(brief).join(", ")}]`;
  }
  return String(typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(5)) : value);
}
