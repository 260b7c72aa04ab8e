// Keeps each panel up to date.

import { ask } from "./api.js";
import { showAudition } from "./audition.js";
import { showBuses } from "./buses.js";
import { showChanges } from "./changes.js";
import { learnWords } from "./console.js";
import { showDirection } from "./direction.js";
import { byId, setText } from "./dom.js";
import { refreshExplanation } from "./explanation.js";
import { refreshGraph } from "./graph.js";
import { refreshKnobs } from "./knobs.js";
import { refreshFloorPlan, showMap } from "./map.js";
import { showConnection, showFaults } from "./notices.js";
import { watchOrders } from "./orders.js";
import { showPlays } from "./plays.js";
import { showStatus } from "./status.js";
import { refreshTimeline } from "./timeline.js";

const QUICK_MS = 150;
const SLOW_MS = 1000;

/** @type {string[] | undefined} Their names, once a running engine has answered. */
let buses;

/** @returns {Promise<void>} */
async function refreshState() {
  const isFresh = watchOrders();
  /** @type {import("./api.js").State | { capture_s: number }} */
  let state;
  try {
    state = await ask("state");
  } catch (error) {
    return showConnection(error);
  }
  showConnection(null);
  if ("capture_s" in state) {
    document.body.classList.add("capture");
    return setText(byId("summary", HTMLElement), `A capture of ${state.capture_s.toFixed(1)} s`);
  }
  buses = state.buses.map(({ name }) => name);
  showFaults(state.status);
  showStatus(state);
  showBuses(state, isFresh());
  showChanges(state.tuning);
  showPlays(state);
  showDirection(state);
  showMap(state);
}

/** @returns {Promise<void>} */
async function refreshProject() {
  if (buses) {
    /** @type {import("./api.js").Catalogue} */
    const catalogue = await ask("catalogue");
    showAudition(catalogue);
    learnWords(catalogue, buses);
    await refreshFloorPlan();
  }
}

/**
 * Each has a loop of its own, so that a slow one holds up no other.
 *
 * @param {() => Promise<void>} refresh
 * @param {number} rest_ms
 * @returns {Promise<void>}
 */
async function repeat(refresh, rest_ms) {
  if (!document.hidden) {
    // `refreshState` reports a lost connection for all of them.
    await refresh().catch(console.warn);
  }
  setTimeout(() => repeat(refresh, rest_ms), rest_ms);
}

await refreshState();
for (const refresh of [refreshState, refreshTimeline, refreshExplanation, refreshKnobs, refreshGraph]) {
  repeat(refresh, QUICK_MS);
}
repeat(refreshProject, SLOW_MS);
