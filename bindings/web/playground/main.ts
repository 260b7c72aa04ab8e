// The demo, with its scene in an editor beside it.

import { type FileContent, Tonegraph, TonegraphError } from "tonegraph";
import { element } from "./dom.js";
import { Editor } from "./editor.js";
import { FloorPlan } from "./map.js";

/** The names of the demo's files, which the build fills in. */
declare const DEMO_FILES: string[];

const SCENE = "demo.toml";
/** What sounds while you explore. */
const OPENING = ["state explore", "play machine at=2.5,0,-21 facing=-1,0,1", "open door 0.5"];
const DRAWING_PERIOD_MS = 80;

const demo = (name: string): URL => new URL(`demo/${name}`, location.href);
const editor = new Editor(await (await fetch(demo(SCENE))).text(), () => inTurn(applyEdit));
const map = new FloorPlan((at) => audio?.setListener({ at }));
let audio: Tonegraph | undefined;
let lastAction = Promise.resolve();

/** Starts, stops and edits each wait for the one before. */
function inTurn(action: () => Promise<void>): void {
  lastAction = lastAction.then(action).catch((error: unknown) => {
    if (!(error instanceof TonegraphError)) {
      reportError(error);
      return;
    }
    editor.show(error);
    showStatus(audio ? "The last good version plays on." : "The scene can't be loaded.");
  });
}

function showStatus(text: string): void {
  element("#status").textContent = text;
}

function showState(): void {
  showStatus(audio?.context.state === "running" ? "Playing" : "Click anywhere to hear it.");
}

function showAnswer(text: string): void {
  element("#answer").textContent = text;
}

async function stop(): Promise<void> {
  const old = audio;
  audio = undefined;
  await old?.close();
  showStatus("Stopped");
}

async function start(script: boolean): Promise<void> {
  await stop();
  showStatus("Loading…");
  const files: Record<string, FileContent> = Object.fromEntries(DEMO_FILES.map((name) => [name, demo(name)]));
  files[SCENE] = editor.text;
  const started = await Tonegraph.start({ project: { path: SCENE, files }, script });
  audio = started;
  started.context.addEventListener("statechange", () => audio === started && showState());
  started.on("error", (error) => showAnswer(error.message));
  started.on("subtitle", ({ speaker, text }) => {
    element("#subtitle").textContent = speaker ? `${speaker}: ${text}` : text;
  });
  for (const line of script ? [] : OPENING) {
    // An edit may have taken away what it names.
    started.console(line).catch((error: Error) => showAnswer(error.message));
  }
  editor.show();
  showState();
}

async function applyEdit(): Promise<void> {
  if (!audio) {
    return start(false);
  }
  await audio.project?.reload({ [SCENE]: editor.text });
  editor.show();
  showState();
}

element("#explore").onclick = (): void => inTurn(() => start(false));
element("#script").onclick = (): void => inTurn(() => start(true));
element("#stop").onclick = (): void => inTurn(stop);
element("#console").onsubmit = (event): void => {
  event.preventDefault();
  const input = element<HTMLInputElement>("#console input");
  audio?.console(input.value).then(showAnswer, (error: Error) => showAnswer(error.message));
  input.select();
};

inTurn(() => start(false));
while (true) {
  // It fails only if the engine is closed meanwhile.
  const inspection = await audio?.inspect().catch(() => undefined);
  if (inspection) {
    map.draw(inspection);
  }
  await new Promise((resolve) => setTimeout(resolve, DRAWING_PERIOD_MS));
}
