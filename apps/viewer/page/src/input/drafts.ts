// Measurements and lassos while they are being drawn.
import { effect, signal } from "@preact/signals";
import type { PaneCamera } from "../model/camera";
import { addMeasurement, sizeOf } from "../model/measurements";
import { failure, showNote } from "../model/notices";
import { MAX_LASSOS, type Measurement, type PlaneName } from "../model/schema";
import { edit, frame, settings } from "../model/state";
import { along, dot, rounded, sub, type Point, type Vec } from "../model/vec";
import { seriesId, tool } from "../model/workspace";
import { distance, type Drag } from "./gestures";

const MAX_LASSO_POINTS = 400;
const MIN_LOOP_PIXELS = 4;

/** The measurement being drawn. Its last point follows the pointer. */
export const draft = signal<Omit<Measurement, "name"> | null>(null);
export const lassoPoints = signal<Point[]>([]);
export const keepsInside = signal(false);

export function discardDrafts(): void {
  draft.value = null;
  lassoPoints.value = [];
}

effect(() => {
  void [tool.value, seriesId.value, frame.value];
  discardDrafts();
});

export function moveDraft(plane: PlaneName, point: Vec): void {
  const now = draft.value;
  if (now?.plane !== plane) return;
  // A length may end on another slice, but angles and ellipses stay in one plane.
  const off = now.kind !== "length" ? dot(sub(now.points_mm[0], point), now.forward) : 0;
  draft.value = { ...now, points_mm: [...now.points_mm.slice(0, -1), along(point, now.forward, off)] };
}

export function placePoint(kind: Measurement["kind"], plane: PlaneName, camera: PaneCamera, point: Vec): void {
  if (draft.value?.plane !== plane) {
    const { forward, up } = camera;
    draft.value = { kind, frame: frame.value, plane, forward, up, points_mm: [point, point] };
    return;
  }
  moveDraft(plane, point);
  const now = draft.value;
  const [before, last] = now.points_mm.slice(-2);
  if (Math.hypot(...sub(before, last)) < 2 * camera.mmPerPixel) return;
  if (kind === "angle" && now.points_mm.length === 2) {
    draft.value = { ...now, points_mm: [...now.points_mm, last] };
  } else if (kind !== "ellipse" || sizeOf({ ...now, name: "" }) > 0) {
    draft.value = null;
    addMeasurement(now);
  }
}

/** Each point is set by a click, or by the end of a drag. */
export function measuringDrag(kind: Measurement["kind"], plane: PlaneName, camera: PaneCamera, from: Vec): Drag {
  const begins = draft.value?.plane !== plane;
  if (begins) placePoint(kind, plane, camera, from);
  return {
    move: (to) => moveDraft(plane, camera.toPatient(to)),
    end: (to, hasMoved) => (hasMoved || !begins) && placePoint(kind, plane, camera, camera.toPatient(to)),
    cancel: discardDrafts,
  };
}

function cutWith(points: Point[], camera: PaneCamera): void {
  const { lassos } = settings.value;
  if (lassos.length >= MAX_LASSOS) {
    failure.value = { what: "The cut was not made.", why: `a series has at most ${MAX_LASSOS} lasso cuts` };
    return;
  }
  const every = Math.ceil(points.length / MAX_LASSO_POINTS);
  const outline_mm = points.filter((_, i) => i % every === 0).map((point) => rounded(camera.toPatient(point)));
  edit({
    lassos: [...lassos, { outline_mm, direction: camera.forward, eye_mm: camera.eye, keep_inside: keepsInside.value }],
  });
}

/** Whether the points stray from the line through the first and the one that is farthest from it. */
function enclosesArea(points: Point[]): boolean {
  const [first] = points;
  const far = points.reduce((best, point) => (distance(point, first) > distance(best, first) ? point : best));
  const [dx, dy] = [far[0] - first[0], far[1] - first[1]];
  return points.some(
    ([x, y]) => Math.abs((x - first[0]) * dy - (y - first[1]) * dx) > MIN_LOOP_PIXELS * Math.hypot(dx, dy),
  );
}

export function lassoDrag(camera: PaneCamera, at: Point): Drag {
  lassoPoints.value = [at];
  return {
    move: (to) => {
      const last = lassoPoints.value.at(-1);
      if (last && distance(to, last) > 2) lassoPoints.value = [...lassoPoints.value, to];
    },
    end: () => {
      const points = lassoPoints.value;
      if (points.length > 1 && enclosesArea(points)) cutWith(points, camera);
      else if (points.length > 1) showNote("A line cuts nothing. Draw a loop around what you want to cut.");
      discardDrafts();
    },
    cancel: discardDrafts,
  };
}
