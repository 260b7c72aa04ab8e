// An instance of the WebAssembly module, on whichever thread.

/** What a message is. `channel.rs` has the same list. */
export enum Channel {
  News,
  Capture,
  File,
  Job,
  Calls,
  Setup,
  Request,
  Order,
  Delivery,
}

export interface Letter {
  channel: Channel;
  bytes: Uint8Array<ArrayBuffer>;
}

interface Exports {
  memory: WebAssembly.Memory;
  start(): void;
  inbox(length: number): number;
  receive(channel: Channel): void;
  is_busy(): number;
  update(): number;
  render(frames: number): number;
}

/** Addresses come back signed, and memory can grow past 2 GiB. */
function unsigned(address: number): number {
  return address >>> 0;
}

/** One of the engine's dependencies links wasm-bindgen, whose imports nothing calls. */
function unusedImports(module: WebAssembly.Module): WebAssembly.Imports {
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    const refuse = (): never => {
      throw new Error(`the module has called ${name}`);
    };
    imports[group] = { ...imports[group], [name]: refuse };
  }
  return imports;
}

export class Instance {
  readonly #exports: Exports;

  constructor(module: WebAssembly.Module, post: (letter: Letter) => void) {
    const imports = {
      post: (channel: Channel, address: number, length: number): void =>
        post({ channel, bytes: this.#view(address, length).slice() }),
    };
    this.#exports = new WebAssembly.Instance(module, { ...unusedImports(module), tonegraph: imports })
      .exports as unknown as Exports;
    this.#exports.start();
  }

  /** Any call can grow the memory, which detaches the views of it. So none is kept. */
  #view(address: number, length: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.#exports.memory.buffer, unsigned(address), unsigned(length));
  }

  /** Hands it one message, which may come in parts. */
  receive(channel: Channel, ...parts: Uint8Array[]): void {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    const inbox = this.#view(this.#exports.inbox(length), length);
    let offset = 0;
    for (const part of parts) {
      inbox.set(part, offset);
      offset += part.length;
    }
    this.#exports.receive(channel);
  }

  get isBusy(): boolean {
    return this.#exports.is_busy() !== 0;
  }

  /** Returns whether it has more to do. */
  update(): boolean {
    return this.#exports.update() !== 0;
  }

  /** Fills one array for each channel. It leaves them silent until there is an engine. */
  render(channels: Float32Array[]): void {
    const frames = channels[0]?.length ?? 0;
    const address = unsigned(this.#exports.render(frames));
    if (address === 0) {
      return;
    }
    const samples = new Float32Array(this.#exports.memory.buffer, address, frames * channels.length);
    for (const [number, channel] of channels.entries()) {
      for (let frame = 0; frame < frames; frame++) {
        channel[frame] = samples[frame * channels.length + number] ?? 0;
      }
    }
  }
}

/** Sends letters without copying their bytes. */
export function transfer(port: Port, letters: Letter[]): void {
  port.postMessage(letters, { transfer: letters.map((letter) => letter.bytes.buffer) });
}

interface Port {
  postMessage(message: unknown, options: { transfer: Transferable[] }): void;
}
