// A floor plan, on which the listener can be dragged.

import type { Box, Inspection, Vector, VoiceView } from "tonegraph";
import { element, shape } from "./dom.js";

const MARGIN = 6;
const STEPS: Record<string, [number, number]> = {
  ArrowLeft: [-0.5, 0],
  ArrowRight: [0.5, 0],
  ArrowUp: [0, -0.5],
  ArrowDown: [0, 0.5],
};

export class FloorPlan {
  readonly #svg = element<SVGSVGElement>("#map");
  #listener: Vector = [0, 0, 0];

  constructor(onMove: (position: Vector) => void) {
    const moveTo = (x: number, z: number): void => {
      this.#listener = [x, this.#listener[1], z];
      onMove(this.#listener);
    };
    const drag = (event: PointerEvent): void => {
      if (this.#svg.hasPointerCapture(event.pointerId)) {
        const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.#svg.getScreenCTM()?.inverse());
        moveTo(point.x, point.y);
      }
    };
    this.#svg.onpointermove = drag;
    this.#svg.onpointerdown = (event): void => {
      this.#svg.setPointerCapture(event.pointerId);
      drag(event);
    };
    element("#plan").onkeydown = (event): void => {
      const step = STEPS[event.key];
      if (step) {
        event.preventDefault();
        moveTo(this.#listener[0] + step[0], this.#listener[2] + step[1]);
      }
    };
  }

  draw({ world, voices }: Inspection): void {
    // It frames only what stands still, so that the plan never moves under the pointer.
    this.#svg.setAttribute("viewBox", frame([...world.zones, ...world.walls]));
    const shapes = [
      ...world.zones.flatMap((zone) => [box(zone, "zone"), label(zone.name, [zone.min[0], 0, zone.max[2] - 0.6])]),
      ...world.walls.map((wall) => box(wall, "wall")),
      ...voices.flatMap(voice),
    ];
    const [listener] = world.listeners;
    if (listener) {
      const { position, facing } = listener;
      const degrees = (Math.atan2(facing[0], -facing[2]) * 180) / Math.PI;
      const transform = `translate(${position[0]} ${position[2]}) rotate(${degrees})`;
      shapes.push(shape("path", { class: "listener", d: "M0 -0.8 0.55 0.6 0 0.3 -0.55 0.6Z", transform }));
      this.#listener = position;
    }
    this.#svg.replaceChildren(...shapes);
  }
}

function frame(boxes: Box[]): string {
  const corners = boxes.flatMap(({ min, max }) => [min, max]);
  const span = (axis: 0 | 2): [number, number] => {
    const values = [0, ...corners.map((corner) => corner[axis])];
    const least = Math.min(...values) - MARGIN;
    return [least, Math.max(...values) + MARGIN - least];
  };
  const [x, width] = span(0);
  const [z, depth] = span(2);
  return `${x} ${z} ${width} ${depth}`;
}

function box({ min, max }: Box, kind: string): SVGElement {
  return shape("rect", { class: kind, x: min[0], y: min[2], width: max[0] - min[0], height: max[2] - min[2] });
}

function label(text: string, [x, , z]: Vector): SVGElement {
  return shape("text", { x: x + 0.5, y: z + 0.3 }, text);
}

function voice({ sound, state, position, routes }: VoiceView): SVGElement[] {
  if (!position) {
    return [];
  }
  const line = (route: Vector[]): SVGElement =>
    shape("polyline", { class: "route", points: route.map(([x, , z]) => `${x},${z}`).join(" ") });
  const dot = shape("circle", { class: `voice ${state}`, cx: position[0], cy: position[2], r: 0.35 });
  return [...routes.map(line), dot, label(sound, position)];
}
