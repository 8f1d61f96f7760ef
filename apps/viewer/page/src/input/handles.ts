// Drag behaviour for crosshair, crop, curve and measurement handles. An element's `data-handle` holds its `Handle` as
// JSON.
import type { PaneCamera } from "../model/camera";
import { setCurvePoints } from "../model/curve";
import { changeMeasurement, measurements, selected } from "../model/measurements";
import { moveCrosshair, rotateCrosshair } from "../model/navigation";
import type { PaneName, PlaneName, Settings } from "../model/schema";
import { edit, details, navigation, settings } from "../model/state";
import { AXES, along, dot, midpoint, sub, type Point, type Vec } from "../model/vec";
import type { Drag } from "./gestures";

export type Handle =
  | { kind: "turn" }
  | { kind: "slide"; plane: PlaneName }
  | { kind: "crop"; axis: number; side: "low_mm" | "high_mm" }
  | { kind: "curve"; index: number }
  /** Without a point, the whole measurement. */
  | { kind: "measurement"; index: number; point?: number };

export type Crop = NonNullable<Settings["crop"]>;

/** The box keeps at least a voxel between its faces. */
export function moveCropFace(axis: number, side: keyof Crop, to: number): void {
  const { crop } = settings.value;
  if (!crop) return;
  const least = Math.min(...details.value.geometry.spacing_mm);
  const place = side === "low_mm" ? Math.min(to, crop.high_mm[axis] - least) : Math.max(to, crop.low_mm[axis] + least);
  edit({ crop: { ...crop, [side]: crop[side].with(axis, place) } }, "crop");
}

function cropDrag(camera: PaneCamera, axis: number, side: keyof Crop): Drag["move"] {
  return (_, [dx, dy]) => {
    const { crop } = settings.value;
    if (!crop) return;
    const face = midpoint(crop.low_mm, crop.high_mm).with(axis, crop[side][axis]) as Vec;
    const [from, to] = [face, along(face, AXES[axis], camera.mmPerPixel)].map((point) => camera.toPane(point));
    const [x, y] = [to[0] - from[0], to[1] - from[1]];
    moveCropFace(axis, side, face[axis] + (camera.mmPerPixel * (dx * x + dy * y)) / Math.max(0.05, x * x + y * y));
  };
}

function rotateDrag(plane: PlaneName, camera: PaneCamera): Drag["move"] {
  const [x, y] = camera.toPane(navigation.value.crosshair_mm);
  return (to, by) =>
    rotateCrosshair(plane, Math.atan2(to[1] - y, to[0] - x) - Math.atan2(to[1] - by[1] - y, to[0] - by[0] - x));
}

function slideDrag(other: PlaneName, camera: PaneCamera): Drag["move"] {
  return (to) => {
    const { crosshair_mm } = navigation.value;
    const { forward } = navigation.value[other];
    moveCrosshair(along(crosshair_mm, forward, dot(sub(camera.toPatient(to), crosshair_mm), forward)));
  };
}

function measurementDrag(camera: PaneCamera, from: Point, index: number, point?: number): Drag["move"] {
  const { points_mm } = measurements.value[index];
  selected.value = measurements.value[index];
  return (to) => {
    const shift = sub(camera.toPatient(to), camera.toPatient(from));
    const moved = points_mm.map((one, i) => ((point ?? i) === i ? along(one, shift, 1) : one));
    changeMeasurement(index, { points_mm: moved }, "measurement");
  };
}

export const measurementPointOf = ({ index, point }: Extract<Handle, { kind: "measurement" }>): Vec | undefined =>
  point === undefined ? undefined : measurements.value[index].points_mm[point];

function curveDrag(camera: PaneCamera, from: Point, index: number): Drag["move"] {
  const points = settings.value.curve?.points_mm ?? [];
  return (to) =>
    setCurvePoints(
      points.with(index, along(points[index], sub(camera.toPatient(to), camera.toPatient(from)), 1)),
      "curve",
    );
}

export function handleDrag(handle: Handle, pane: PaneName, camera: PaneCamera, from: Point): Drag {
  const end = (): void => undefined;
  if (handle.kind === "crop" && pane !== "3d") {
    return { move: (to) => moveCropFace(handle.axis, handle.side, camera.toPatient(to)[handle.axis]), end };
  }
  if (handle.kind === "crop") return { move: cropDrag(camera, handle.axis, handle.side), end };
  if (handle.kind === "measurement") return { move: measurementDrag(camera, from, handle.index, handle.point), end };
  if (handle.kind === "curve") return { move: curveDrag(camera, from, handle.index), end };
  if (handle.kind === "turn") return { move: rotateDrag(pane as PlaneName, camera), end };
  return { move: slideDrag(handle.plane, camera), end };
}
