// What the page asks the engine to do, one thing at a time, so that a fader's last value is the one that stays.

import { post } from "./api.js";
import { setNotice } from "./notices.js";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let unanswered = 0;
let given = 0;

/**
 * A refusal becomes a notice, until an order succeeds.
 *
 * @param {string} path
 * @param {string} body
 * @returns {void}
 */
export function order(path, body = "") {
  given += 1;
  unanswered += 1;
  queue = queue
    .then(() => post(path, body))
    .then(
      () => setNotice("order", ""),
      (error) => setNotice("order", error.message),
    )
    .finally(() => {
      unanswered -= 1;
    });
}

/**
 * @param {import("./api.js").Knob} knob
 * @param {import("./api.js").Decibels | boolean} value
 * @returns {void}
 */
export function tune({ table, item, key }, value) {
  order("tune", JSON.stringify({ table, item, key, value }));
}

/**
 * Call it before asking for values. They may be older than the controls' own unless the function that it gives says so.
 *
 * @returns {() => boolean} Whether no order has been under way since.
 */
export function watchOrders() {
  const wasCalm = unanswered === 0;
  const givenThen = given;
  return () => wasCalm && given === givenThen;
}
