// The Worker that decodes streams. It does nothing else, so that loading a level can't starve the music.

import { Channel, Instance, type Letter, transfer } from "./module.js";
import type { WorkerStart } from "./protocol.js";

self.onmessage = ({ data: { module, port } }: MessageEvent<WorkerStart>): void => {
  const instance = new Instance(module, (letter) => transfer(letter.channel === Channel.News ? self : port, [letter]));

  port.onmessage = ({ data }: MessageEvent<Letter[]>): void => {
    for (const letter of data) {
      instance.receive(letter.channel, letter.bytes);
    }
  };
};
