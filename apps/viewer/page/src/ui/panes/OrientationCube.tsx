// The orientation cube in the 3D pane. Clicking a face views the volume from that side.
import type { JSX } from "preact";
import { sideLetters } from "../../model/axes";
import { lookFrom } from "../../model/navigation";
import { streamOf } from "../../model/frame_stream";
import type { Slot } from "../../model/slots";
import { cross, dot, scale, type Vec } from "../../model/vec";

/** Each side's name, and its direction from the patient to the camera. */
export const SIDES: [string, Vec][] = [
  ["the front", [0, -1, 0]],
  ["the back", [0, 1, 0]],
  ["the left", [1, 0, 0]],
  ["the right", [-1, 0, 0]],
  ["above", [0, 0, 1]],
  ["below", [0, 0, -1]],
];

export function OrientationCube({ slot }: { slot: Slot }): JSX.Element | null {
  const camera = streamOf(slot).shown.value?.camera;
  if (!camera) return null;
  const flat = (v: Vec): string => `${dot(v, camera.right)} ${-dot(v, camera.up)}`;
  return (
    <svg class="cube" viewBox="-18 -18 36 36">
      {SIDES.filter(([, side]) => dot(side, camera.forward) < -0.01).map(([name, side]) => {
        const up: Vec = side[2] === 0 ? [0, 0, 1] : [0, -1, 0];
        const letters = sideLetters(side, slot.state.value);
        const placing = `matrix(${flat(cross(up, side))} ${flat(scale(up, -1))} ${flat(scale(side, 10))})`;
        return (
          <g key={name} role="button" aria-label={`Face ${letters}`} transform={placing} onClick={() => lookFrom(side)}>
            <rect x={-10} y={-10} width={20} height={20} fill-opacity={0.55 - 0.45 * dot(side, camera.forward)} />
            <text class={letters.length > 1 ? "axis" : undefined}>{letters}</text>
          </g>
        );
      })}
    </svg>
  );
}
