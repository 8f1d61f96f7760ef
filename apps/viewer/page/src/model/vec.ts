// Vector maths in patient space.
/** A point or a direction in LPS millimetres. */
export type Vec = [number, number, number];
/** A place in a pane, in CSS pixels from its top left corner. */
export type Point = [number, number];

export const AXES: Vec[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export const add = (a: Vec, b: Vec): Vec => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const sub = (a: Vec, b: Vec): Vec => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const scale = (a: Vec, s: number): Vec => [a[0] * s, a[1] * s, a[2] * s];
export const along = (from: Vec, direction: Vec, distance: number): Vec => add(from, scale(direction, distance));
export const midpoint = (a: Vec, b: Vec): Vec => scale(add(a, b), 0.5);
export const dot = (a: Vec, b: Vec): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a: Vec, b: Vec): Vec => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
export const length = (a: Vec): number => Math.hypot(...a);
export const unit = (a: Vec): Vec => scale(a, 1 / length(a));
export const clamp = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high);

/** To nine digits, which keeps stored points short. */
export const rounded = (a: Vec): Vec => a.map((x) => Number(x.toPrecision(9))) as Vec;

/** Makes a camera's axes orthonormal again, because rounding errors would grow with each rotation. */
export const orthonormalized = (forward: Vec, up: Vec): { forward: Vec; up: Vec } => ({
  forward: unit(forward),
  up: unit(cross(cross(forward, up), forward)),
});

/** For unit vectors. */
export const areParallel = (a: Vec, b: Vec): boolean => length(cross(a, b)) < 1e-5;

/** `v` rotated about the unit vector `axis`, by Rodrigues' formula. */
export function rotated(v: Vec, axis: Vec, radians: number): Vec {
  const inPlane = along(scale(v, Math.cos(radians)), cross(axis, v), Math.sin(radians));
  return along(inPlane, axis, dot(axis, v) * (1 - Math.cos(radians)));
}

/** The minimum and maximum of the points' projections onto a direction. */
export function extentAlong(points: Vec[], direction: Vec): [number, number] {
  const offsets = points.map((point) => dot(point, direction));
  return [Math.min(...offsets), Math.max(...offsets)];
}

/** Of the candidates and their opposites, the one that is nearest to `direction`. */
export function nearestOf(candidates: Vec[], direction: Vec): Vec {
  const best = candidates.reduce((a, b) => (Math.abs(dot(b, direction)) > Math.abs(dot(a, direction)) ? b : a));
  return dot(best, direction) < 0 ? scale(best, -1) : best;
}

/** The orientation letters (L, R, A, P, S, I) that a unit vector leans to by over 22.5°, the strongest first. */
export function orientationLetters(direction: Vec): string {
  return [0, 1, 2]
    .filter((axis) => Math.abs(direction[axis]) > Math.sin(Math.PI / 8))
    .sort((a, b) => Math.abs(direction[b]) - Math.abs(direction[a]))
    .map((axis) => (direction[axis] > 0 ? "LPS" : "RAI")[axis])
    .join("");
}
