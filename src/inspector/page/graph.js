// The graph's picture, which the engine lays out.

import { post } from "./api.js";
import { chosen } from "./chosen.js";
import { byId } from "./dom.js";

const PERIOD_MS = 2000;
/** It rests this many times as long as a picture has taken, so that a huge graph doesn't keep a core busy. */
const REST_FACTOR = 10;

const holder = byId("graph", HTMLElement);
let isInView = false;
new IntersectionObserver((entries) => {
  isInView = entries.at(-1)?.isIntersecting ?? false;
}).observe(holder);

const zoom = byId("graph-zoom", HTMLInputElement);
zoom.oninput = applyZoom;

let shownWay = chosen.way;
let dueAt = 0;

/** @returns {void} */
function applyZoom() {
  holder.querySelector("svg")?.style.setProperty("zoom", zoom.value);
}

/**
 * Scrolls the pane alone, to the chosen sound or else to the output.
 *
 * @returns {void}
 */
function findTheWay() {
  const boxes = [...holder.querySelectorAll("g")];
  const named = (/** @type {string} */ name) =>
    boxes.find((box) => box.querySelector("title")?.textContent?.startsWith(`${name}\n`));
  const box = (named(`sound ${shownWay?.sound}`) ?? named("bus/master/in"))?.getBoundingClientRect();
  const pane = holder.getBoundingClientRect();
  if (box) {
    holder.scrollBy(box.left - pane.left - pane.width * (shownWay ? 0.3 : 0.8), box.top - pane.top - pane.height / 2);
  }
}

/** @returns {Promise<void>} */
export async function refreshGraph() {
  const start = performance.now();
  if (!isInView || (chosen.way === shownWay && start < dueAt)) {
    return;
  }
  const isNew = chosen.way !== shownWay || !holder.hasChildNodes();
  shownWay = chosen.way;
  const text = await post("graph.svg", JSON.stringify(shownWay));
  holder.replaceChildren(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
  applyZoom();
  if (isNew) {
    findTheWay();
  }
  dueAt = start + Math.max(PERIOD_MS, REST_FACTOR * (performance.now() - start));
}
