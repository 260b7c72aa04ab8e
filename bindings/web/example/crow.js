// A crow circles the listener, and calls again whenever it has finished. `demo.bank` is `tonegraph pack` of the demo.

import { Tonegraph } from "tonegraph";

const audio = await Tonegraph.start({ project: "demo.bank", script: false });
audio.setState("explore");
audio.say("line.quiet");
audio.on("subtitle", ({ speaker, text }) => {
  document.querySelector("#subtitle")?.replaceChildren(`${speaker}: ${text}`);
});

const crow = audio.addEmitter({ pose: { at: [4, 2, 0] } });

/** @param {number} milliseconds */
function fly(milliseconds) {
  const angle = milliseconds / 1500;
  crow.move({ at: [4 * Math.cos(angle), 2, 4 * Math.sin(angle)] });
  requestAnimationFrame(fly);
}
requestAnimationFrame(fly);

while (true) {
  await audio.play("crow", { emitter: crow }).ended;
  await new Promise((resolve) => setTimeout(resolve, 500));
}
