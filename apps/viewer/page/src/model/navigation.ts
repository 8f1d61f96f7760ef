// Navigation commands (crosshair, slice, pan, zoom, orbit and time), shared by the pointer, the keys and the buttons.
import { alignedPlanes, fittedFraming, snapped, slicesAlong } from "./planes";
import { channelsOf } from "./channels";
import { PLANES, type Framing, type Navigation, type PaneName, type PlaneName } from "./schema";
import { current } from "./series_state";
import { cameraOf, maximizedSlot } from "./slots";
import { details, frame, navigate, navigation } from "./state";
import { add, along, clamp, cross, dot, extentAlong, length, orthonormalized, rotated, scale, sub } from "./vec";
import type { Point, Vec } from "./vec";
import { updateWorkspace } from "./workspace";

function clampedToVolume(point: Vec): Vec {
  return PLANES.reduce((moved, name) => {
    const { forward } = navigation.value[name];
    const offset = dot(moved, forward);
    return along(moved, forward, clamp(offset, ...extentAlong(details.value.geometry.corners_mm, forward)) - offset);
  }, point);
}

export function moveCrosshair(point: Vec): void {
  navigate({ crosshair_mm: snapped(details.value.geometry, navigation.value, clampedToVolume(point)) });
}

/** Moves the crosshair, and pans each slice in which it would be out of sight. */
export function jumpTo(point: Vec): void {
  moveCrosshair(point);
  for (const name of PLANES) {
    const camera = cameraOf(name);
    const [x, y] = camera.toPane(point);
    if (x < 0 || y < 0 || x > camera.width || y > camera.height)
      navigate({ [name]: { ...navigation.value[name], center_mm: point } });
  }
}

export function goToSlice(plane: PlaneName, index: number, steps = 0): void {
  const { crosshair_mm } = navigation.value;
  const { forward } = navigation.value[plane];
  const slices = slicesAlong(details.value.geometry, forward);
  const offset = dot(crosshair_mm, forward);
  const target = clamp(index, 0, slices.count - 1);
  // An oblique plane moves by whole steps without snapping, so that stepping back returns to where it was.
  const isRelative = !slices.areOnVoxels && steps !== 0 && target === index;
  const distance = isRelative ? steps * slices.step_mm : slices.offset(target) - offset;
  navigate({ crosshair_mm: along(crosshair_mm, forward, distance) });
}

export function stepSlices(plane: PlaneName, steps: number): void {
  const { crosshair_mm } = navigation.value;
  const { forward } = navigation.value[plane];
  goToSlice(plane, slicesAlong(details.value.geometry, forward).nearest(dot(crosshair_mm, forward)) + steps, steps);
}

export function pan(pane: PaneName, [dx, dy]: Point): void {
  const camera = cameraOf(pane);
  const shift = scale(along(scale(camera.right, -dx), camera.up, dy), camera.mmPerPixel);
  navigate({ [pane]: { ...navigation.value[pane], center_mm: add(navigation.value[pane].center_mm, shift) } });
}

/** Magnifies by `factor`. In a slice pane, the point at `about` stays fixed. */
export function zoom(pane: PaneName, factor: number, about?: Point): void {
  const framing = navigation.value[pane];
  const { corners_mm, spacing_mm } = details.value.geometry;
  const span = Math.max(...framing.span_mm);
  const shrink =
    clamp(span / factor, 4 * Math.min(...spacing_mm), 20 * length(sub(corners_mm[0], corners_mm[7]))) / span;
  const camera = cameraOf(pane);
  const pull =
    about && pane !== "3d" ? scale(sub(camera.toPatient(about), camera.target), 1 - shrink) : ([0, 0, 0] as Vec);
  const span_mm = framing.span_mm.map((side) => side * shrink);
  navigate({ [pane]: { ...framing, center_mm: add(framing.center_mm, pull), span_mm } });
}

function rotatedFraming(framing: Framing, axis: Vec, radians: number, pivot: Vec): Framing {
  const turn = (v: Vec): Vec => rotated(v, axis, radians);
  return {
    ...framing,
    ...orthonormalized(turn(framing.forward), turn(framing.up)),
    center_mm: add(pivot, turn(sub(framing.center_mm, pivot))),
  };
}

/** Turns the volume in 3D as if it were dragged to the right and down by these angles. */
export function orbit(rightRadians: number, downRadians: number): void {
  const before = navigation.value["3d"];
  const level = rotatedFraming(before, before.up, -rightRadians, before.center_mm);
  navigate({ "3d": rotatedFraming(level, cross(level.forward, level.up), -downRadians, level.center_mm) });
}

/** Rotates the other two planes clockwise about the crosshair, as seen in this plane's pane. */
export function rotateCrosshair(plane: PlaneName, radians: number): void {
  const now = navigation.value;
  const change: Partial<Navigation> = { crosshair_mm: now.crosshair_mm, [plane]: now[plane] };
  for (const other of PLANES.filter((name) => name !== plane)) {
    change[other] = rotatedFraming(now[other], now[plane].forward, radians, now.crosshair_mm);
  }
  navigate(change);
}

/** Rotates all three planes together, so that `plane` has the given directions. */
export function orientPlane(plane: PlaneName, forward: Vec, up: Vec): void {
  const now = navigation.value;
  const from = now[plane];
  const mapped = (v: Vec): Vec =>
    along(
      along(scale(forward, dot(v, from.forward)), up, dot(v, from.up)),
      cross(forward, up),
      dot(v, cross(from.forward, from.up)),
    );
  const remap = (old: Framing): Framing => ({ ...old, ...orthonormalized(mapped(old.forward), mapped(old.up)) });
  navigate(Object.fromEntries(PLANES.map((name) => [name, remap(now[name])])));
}

export function alignPlanes(to: "scan" | "patient"): void {
  const { crosshair_mm } = navigation.value;
  navigate(alignedPlanes(details.value.geometry, to));
  moveCrosshair(crosshair_mm);
}

/** `side` points from the patient to the camera. */
export function lookFrom(side: Vec): void {
  navigate({
    "3d": fittedFraming(details.value.geometry, scale(side, -1), side[2] === 0 ? [0, 0, 1] : [0, -1, 0], true),
  });
}

export function resetViews(): void {
  current.value.changeView({ navigation: { frame: frame.value } });
}

export function stepFrames(steps: number): void {
  const { count, index, frameAt } = channelsOf().timeline.value;
  navigate({ frame: frameAt((index + steps + count) % count) });
}

export function toggleMaximized(pane: PaneName): void {
  updateWorkspace({ maximized: maximizedSlot.value ? null : pane });
}
