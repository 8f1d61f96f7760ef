// The crop box over a pane, with a handle for each face.
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import type { Crop } from "../../input/handles";
import type { PaneCamera } from "../../model/camera";
import { pathOf } from "../../model/marks";
import type { Slot } from "../../model/slots";
import { along, midpoint, sub, type Point, type Vec } from "../../model/vec";
import { showsCrop } from "../../model/workspace";
import { DragHandle } from "./DragHandle";

// The slice slider and a handle's reach, from the pane's right edge.
const SLIDER_ROOM = 32;

interface Face {
  axis: number;
  side: keyof Crop;
  /** In order around the face. */
  corners: Vec[];
}

function facesOf(box: Crop): Face[] {
  return [0, 1, 2].flatMap((axis) =>
    (["low_mm", "high_mm"] as const).map((side) => {
      const [a, b] = [(axis + 1) % 3, (axis + 2) % 3];
      const { low_mm: low, high_mm: high } = box;
      const corners = [
        [low, low],
        [high, low],
        [high, high],
        [low, high],
      ].map(([u, v]) => box[side].with(a, u[a]).with(b, v[b]) as Vec);
      return { axis, side, corners };
    }),
  );
}

const edgesOf = ({ corners }: Face): Vec[][] => corners.map((corner, i) => [corner, corners[(i + 1) % 4]]);

/** Where a slice passes through the face: two points, or none. */
function sectionOf(face: Face, camera: PaneCamera): Vec[] {
  return edgesOf(face).flatMap(([from, to]) => {
    const [near, far] = [camera.depthOf(from), camera.depthOf(to)];
    return near < 0 === far < 0 ? [] : [along(from, sub(to, from), near / (near - far))];
  });
}

export function CropBox({ slot, camera }: { slot: Slot; camera: PaneCamera }): JSX.Element | null {
  const crop = useComputed(() => (showsCrop.value ? slot.state.value.settings.value.crop : null));
  const isSlice = slot.name.value !== "3d";
  const besideSlider = ([x, y]: Point): Point => [
    isSlice && x < camera.width ? Math.min(x, camera.width - SLIDER_ROOM) : x,
    y,
  ];
  if (!crop.value) return null;
  const faces = facesOf(crop.value);
  const lines = isSlice ? faces.map((face) => sectionOf(face, camera)) : faces.flatMap(edgesOf);
  const drawn = lines.filter((ends) => ends.length > 0 && ends.every((end) => camera.isAhead(end)));
  return (
    <g class="crop">
      <path d={drawn.map((ends) => pathOf(ends.map((end) => camera.toPane(end)))).join("")} />
      {faces.map(({ axis, side, corners }, i) => {
        const [from, to] = isSlice ? lines[i] : [corners[0], corners[2]];
        // A face that is seen head on has no direction on the screen to be dragged in.
        const canDrag = to && camera.isAhead(midpoint(from, to)) && Math.abs(camera.forward[axis]) < 0.95;
        return (
          canDrag && (
            <DragHandle
              key={i}
              at={besideSlider(camera.toPane(midpoint(from, to)))}
              handle={{ kind: "crop", axis, side }}
              square
            />
          )
        );
      })}
    </g>
  );
}
