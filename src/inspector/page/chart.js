// The timeline's picture: a lane for each kind of event, and below those a meter and the CPU's load.

import { byId } from "./dom.js";
import { KINDS } from "./events.js";
import { aboveFloor, FLOOR_DB } from "./figures.js";

/** @typedef {import("./api.js").Sample} Sample */
/** @typedef {{ entry: import("./api.js").Entry, kind: number, details: string }} Item */

export const SPAN_S = 30;
const TICK_S = 5;
const LEFT = 250;
const LANE = 26;
const CURVE = 56;
const REACH = 12;
const GREY = "#9aa5b5";

export const canvas = byId("chart", HTMLCanvasElement);

/** One drawing of it. */
export class Chart {
  /**
   * @param {Item[]} items
   * @param {number} end_s
   */
  constructor(items, end_s) {
    this.start_s = Math.max(0, end_s - SPAN_S);
    this.end_s = end_s;
    this.items = items.filter(({ entry }) => entry.time_s >= this.start_s);
  }

  /**
   * @param {number} time_s
   * @returns {number}
   */
  #x(time_s) {
    return LEFT + ((time_s - this.start_s) / SPAN_S) * (canvas.width - LEFT - REACH);
  }

  /**
   * @param {Sample[]} samples
   * @param {string} bus The one that they meter.
   * @returns {void}
   */
  draw(samples, bus) {
    const pen = canvas.getContext("2d");
    if (!pen) {
      return;
    }
    pen.reset();
    pen.font = "20px system-ui, sans-serif";
    pen.lineWidth = 2;
    this.#drawAxis(pen);
    for (const [lane, { name, colour }] of KINDS.entries()) {
      pen.fillStyle = colour;
      pen.fillText(name, 8, (lane + 1) * LANE - 4);
      const places = this.items
        .filter(({ kind }) => kind === lane)
        .map(({ entry }) => Math.round(this.#x(entry.time_s)));
      for (const x of new Set(places)) {
        pen.fillRect(x, lane * LANE + 4, 3, LANE - 6);
      }
    }

    const inView = samples.filter(({ time_s }) => time_s >= this.start_s && time_s <= this.end_s);
    this.#drawCurve(pen, 1, `${bus}, ${FLOOR_DB} to 0 dB`, inView, ({ peak_db }) => 1 - aboveFloor(peak_db) / FLOOR_DB);
    const mostCpu = Math.max(0, ...inView.map(({ cpu }) => cpu ?? 0));
    if (mostCpu > 0) {
      this.#drawCurve(pen, 2, `CPU, 0 to ${(100 * mostCpu).toFixed(1)}%`, inView, ({ cpu }) => (cpu ?? 0) / mostCpu);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @returns {void}
   */
  #drawAxis(pen) {
    for (let time_s = Math.ceil(this.start_s / TICK_S) * TICK_S; time_s < this.start_s + SPAN_S; time_s += TICK_S) {
      pen.fillStyle = "#2c3440";
      pen.fillRect(this.#x(time_s), 0, 2, canvas.height);
      pen.fillStyle = GREY;
      pen.fillText(`${time_s} s`, this.#x(time_s) + 6, canvas.height - 6);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} place It counts from 1, below the lanes.
   * @param {string} label
   * @param {Sample[]} samples
   * @param {(sample: Sample) => number} heightOf From 0 to 1.
   * @returns {void}
   */
  #drawCurve(pen, place, label, samples, heightOf) {
    const bottom = KINDS.length * LANE + place * CURVE;
    pen.fillStyle = GREY;
    pen.strokeStyle = "#dde2ea";
    pen.fillText(label, 8, bottom - CURVE / 3, LEFT - 16);
    pen.beginPath();
    for (const sample of samples) {
      pen.lineTo(this.#x(sample.time_s), bottom - Math.min(1, heightOf(sample)) * (CURVE - 6));
    }
    pen.stroke();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Item | undefined} The one whose mark is nearest, if any is near.
   */
  itemAt({ offsetX, offsetY }) {
    const scale = canvas.width / canvas.clientWidth;
    const lane = Math.floor((offsetY * scale) / LANE);
    /** @type {(item: Item) => number} */
    const distance = ({ entry }) => Math.abs(this.#x(entry.time_s) - offsetX * scale);
    const near = this.items.filter((item) => item.kind === lane && distance(item) < REACH);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }
}
