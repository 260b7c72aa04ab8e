// The level from above, round the first listener.

import { ask } from "./api.js";
import { chosen } from "./chosen.js";
import { byId } from "./dom.js";

/** @typedef {import("./api.js").Point} Point */

const LEAST_REACH_M = 12;
const MOST_LABELS = 24;
const DOT = 7;
const LINE = 22;
const COLOURS = {
  zone: "#5d6b80",
  here: "#8fb8ff",
  wall: "#c9ced6",
  sound: "#ffc15e",
  unheard: "#6b7482",
  listener: "#6ee7a8",
  way: "#ff7b72",
};

const canvas = byId("map", HTMLCanvasElement);
/** @type {[number, number, number, number][]} The x and the z of each end. */
let floorPlan = [];

/** Draws in the level's own units. */
class MapPen {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Point} centre
   * @param {number} reach
   */
  constructor(pen, centre, reach) {
    this.pen = pen;
    this.centre = centre;
    this.scale = (0.45 * canvas.height) / reach;
    /** @type {DOMRect[]} */
    this.labels = [];
    pen.reset();
    pen.font = "20px system-ui, sans-serif";
    pen.lineWidth = 2;
  }

  /**
   * @param {Point} point
   * @returns {[number, number]}
   */
  #at([x, , z]) {
    return [
      canvas.width / 2 + (x - this.centre[0]) * this.scale,
      canvas.height / 2 + (z - this.centre[2]) * this.scale,
    ];
  }

  /**
   * It moves down from any earlier label, and is left out if it would have to go far.
   *
   * @param {string} text
   * @param {number} left
   * @param {number} bottom
   * @returns {void}
   */
  #label(text, left, bottom) {
    const { width } = this.pen.measureText(text);
    const places = [0, 1, 2].map((line) => new DOMRect(left, bottom + (line - 1) * LINE, width, LINE));
    /** @type {(a: DOMRect, b: DOMRect) => boolean} */
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const place = places.find((place) => !this.labels.some((other) => overlap(place, other)));
    if (place && text !== "") {
      this.labels.push(place);
      this.pen.fillText(text, left, place.bottom);
    }
  }

  /**
   * @param {Point[][]} lines
   * @param {string} colour
   * @returns {void}
   */
  lines(lines, colour) {
    this.pen.strokeStyle = colour;
    this.pen.beginPath();
    for (const points of lines) {
      for (const [index, point] of points.entries()) {
        this.pen[index === 0 ? "moveTo" : "lineTo"](...this.#at(point));
      }
    }
    this.pen.stroke();
  }

  /**
   * @param {import("./api.js").Box} box
   * @param {string} colour
   * @param {string} label
   * @returns {void}
   */
  box({ min, max }, colour, label) {
    const [[left, top], [right, bottom]] = [this.#at(min), this.#at(max)];
    this.pen.strokeStyle = colour;
    this.pen.fillStyle = colour;
    this.pen.strokeRect(left, top, right - left, bottom - top);
    this.#label(label, left + 8, bottom - 10);
  }

  /**
   * @param {Point} point
   * @param {string} colour
   * @param {string} label
   * @returns {void}
   */
  dot(point, colour, label) {
    const [x, y] = this.#at(point);
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.arc(x, y, DOT, 0, 2 * Math.PI);
    this.pen.fill();
    this.#label(label, x + 2 * DOT, y + DOT);
  }
}

/** @returns {Promise<void>} */
export async function refreshFloorPlan() {
  floorPlan = await ask("floor-plan");
}

/**
 * @param {import("./api.js").State} state
 * @returns {void}
 */
export function showMap({ world, voices }) {
  const context = canvas.getContext("2d");
  const centre = world.listeners[0]?.position;
  if (!context || !centre) {
    return;
  }
  const placed = voices.flatMap(({ position, ...play }) => (position ? [{ position, ...play }] : []));
  const followed = placed.find(({ voice }) => voice === chosen.play?.voice);
  const heard = placed.filter((play) => play.state !== "virtual" || play === followed);
  const offsets = heard.map(({ position: [x, , z] }) => Math.max(Math.abs(x - centre[0]), Math.abs(z - centre[2])));
  const reach = Math.max(LEAST_REACH_M, ...offsets);
  const pen = new MapPen(context, centre, reach);

  for (const zone of world.zones) {
    pen.box(zone, zone.name === world.zone ? COLOURS.here : COLOURS.zone, zone.name);
  }
  for (const wall of world.walls) {
    pen.box(wall, COLOURS.wall, "");
  }
  pen.lines(
    floorPlan.map(([x1, z1, x2, z2]) => [
      [x1, 0, z1],
      [x2, 0, z2],
    ]),
    COLOURS.wall,
  );
  for (const [index, { position, state, sound }] of placed.filter((play) => play !== followed).entries()) {
    pen.dot(position, state === "virtual" ? COLOURS.unheard : COLOURS.sound, index < MOST_LABELS ? sound : "");
  }
  if (followed) {
    pen.lines(followed.routes.length > 0 ? followed.routes : [[followed.position, centre]], COLOURS.way);
    pen.dot(followed.position, COLOURS.way, followed.sound);
  }
  const nose = reach / 8;
  for (const { name, position, facing } of world.listeners) {
    pen.dot(position, COLOURS.listener, name);
    pen.lines([[position, [position[0] + nose * facing[0], 0, position[2] + nose * facing[2]]]], COLOURS.listener);
  }
}
