// The scene's text, with each fault marked at its line.

import { StreamLanguage } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { basicSetup, EditorView } from "codemirror";
import type { TonegraphError } from "tonegraph";
import { element } from "./dom.js";

/** An edit is taken once the typing has paused for this long. */
const PAUSE_MS = 400;

export class Editor {
  readonly #view: EditorView;
  #pause: ReturnType<typeof setTimeout> | undefined;

  constructor(text: string, onEdit: () => void) {
    const listener = EditorView.updateListener.of((update) => {
      if (update.docChanged) {
        clearTimeout(this.#pause);
        this.#pause = setTimeout(onEdit, PAUSE_MS);
      }
    });
    const extensions = [basicSetup, StreamLanguage.define(toml), lintGutter(), listener];
    this.#view = new EditorView({ doc: text, extensions, parent: element("#editor") });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Shows an error, or with none clears the last. */
  show(error?: TonegraphError): void {
    const { state } = this.#view;
    const faults = (error?.faults ?? []).filter((fault) => fault.line <= state.doc.lines);
    const marks = faults.map(({ line, message }): Diagnostic => {
      const { from, to } = state.doc.line(line);
      return { from, to, message, severity: "error" };
    });
    this.#view.dispatch(setDiagnostics(state, marks));

    const messages = faults.map(({ line, message }) => `Line ${line}: ${message}`);
    if (error && messages.length === 0) {
      messages.push(error.message);
    }
    const items = messages.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
    element("#faults").replaceChildren(...items);
  }
}
