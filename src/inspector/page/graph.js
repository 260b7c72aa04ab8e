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

let shownWay = chosen.way;
let dueAt = 0;

/** @returns {Promise<void>} */
export async function refreshGraph() {
  const start = performance.now();
  if (!isInView || (chosen.way === shownWay && start < dueAt)) {
    return;
  }
  shownWay = chosen.way;
  const text = await post("graph.svg", JSON.stringify(shownWay));
  holder.replaceChildren(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
  dueAt = start + Math.max(PERIOD_MS, REST_FACTOR * (performance.now() - start));
}
