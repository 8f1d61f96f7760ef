// The initial framing of the three planes and the 3D camera, and the slice positions along each plane's normal.
import type { Geometry, SeriesDetails } from "../server/protocol";
import { PLANES, type Framing, type Navigation, type PlaneName } from "./schema";
import { AXES, add, along, areParallel, clamp, cross, dot, nearestOf, extentAlong, scale, type Vec } from "./vec";

export const TAN_HALF_FOV = Math.tan((15 * Math.PI) / 180);

/** The numbered positions that a plane steps through along its normal. */
export interface SlicePositions {
  count: number;
  /** The typical distance between neighbouring positions. */
  step_mm: number;
  /** Whether the positions are planes of voxel centres, between which a slice would be interpolated. */
  areOnVoxels: boolean;
  offset: (index: number) => number;
  nearest: (offset: number) => number;
}

export function slicesAlong(geometry: Geometry, forward: Vec): SlicePositions {
  const { normal, x_axis, y_axis, spacing_mm, offsets_mm } = geometry;
  if (areParallel(forward, normal)) {
    const sign = Math.sign(dot(forward, normal));
    const offset = (index: number): number => sign * offsets_mm[index];
    const nearest = (to: number): number =>
      offsets_mm.reduce(
        (best, _, index) => (Math.abs(offset(index) - to) < Math.abs(offset(best) - to) ? index : best),
        0,
      );
    return { count: offsets_mm.length, step_mm: spacing_mm[2], areOnVoxels: true, offset, nearest };
  }
  const [low, high] = extentAlong(geometry.corners_mm, forward);
  const perMm = Math.hypot(...[x_axis, y_axis, normal].map((axis, i) => dot(axis, forward) / spacing_mm[i]));
  const count = Math.max(1, Math.round((high - low) * perMm));
  const step_mm = (high - low) / count;
  return {
    count,
    step_mm,
    areOnVoxels: areParallel(forward, x_axis) || areParallel(forward, y_axis),
    offset: (index) => low + (index + 0.5) * step_mm,
    nearest: (to) => clamp(Math.floor((to - low) / step_mm), 0, count - 1),
  };
}

/** Snaps a point to voxel centres along each plane's normal that follows the voxel grid. */
export function snapped(geometry: Geometry, planes: Record<PlaneName, Framing>, point: Vec): Vec {
  return PLANES.reduce((moved, name) => {
    const { forward } = planes[name];
    const slices = slicesAlong(geometry, forward);
    const offset = dot(moved, forward);
    return slices.areOnVoxels ? along(moved, forward, slices.offset(slices.nearest(offset)) - offset) : moved;
  }, point);
}

export const centerOf = ({ corners_mm }: Geometry): Vec => scale(corners_mm.reduce(add), 1 / corners_mm.length);

/** Shows the whole volume. With `depth`, it leaves room for the nearer parts to grow in perspective. */
export function fittedFraming(geometry: Geometry, forward: Vec, up: Vec, depth = false): Framing {
  const extent = (direction: Vec): number =>
    extentAlong(geometry.corners_mm, direction).reduce((low, high) => high - low);
  const room = depth ? extent(forward) * TAN_HALF_FOV : 0;
  const span = (direction: Vec, fraction: number): number => 1.04 * extent(direction) + fraction * room;
  return { forward, up, center_mm: centerOf(geometry), span_mm: [span(cross(forward, up), 1.2), span(up, 0.7)] };
}

/** The planes in radiological orientation: along the patient's axes, or along the scan's axes nearest to those. */
export function alignedPlanes(geometry: Geometry, to: "scan" | "patient"): Record<PlaneName, Framing> {
  const own = to === "scan" ? [geometry.x_axis, cross(geometry.normal, geometry.x_axis), geometry.normal] : AXES;
  const head = nearestOf(own, [0, 0, 1]);
  const back = nearestOf(
    own.filter((axis) => !areParallel(axis, head)),
    [0, 1, 0],
  );
  return {
    axial: fittedFraming(geometry, head, scale(back, -1)),
    coronal: fittedFraming(geometry, back, head),
    sagittal: fittedFraming(geometry, cross(head, back), head),
  };
}

export function defaultNavigation({ geometry, is_microscopy }: SeriesDetails): Navigation {
  const planes = alignedPlanes(geometry, "scan");
  // From the side, one or two slices would be a line. A microscope looks along its slices' normal.
  const flat = PLANES.map((name) => planes[name]).find(({ forward }) => areParallel(forward, geometry.normal));
  return {
    ...planes,
    "3d": flat && (is_microscopy || geometry.size[2] <= 2) ? flat : fittedFraming(geometry, [0, 1, 0], [0, 0, 1], true),
    crosshair_mm: snapped(geometry, planes, centerOf(geometry)),
    frame: 0,
  };
}
