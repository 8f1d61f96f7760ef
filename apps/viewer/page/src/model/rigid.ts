// Rigid transforms of patient space.
import type { RigidTransform } from "./schema";
import { AXES, add, clamp, dot, scale, type Vec } from "./vec";

export const translation = (translation_mm: Vec): RigidTransform => ({
  rotation: [AXES[0], AXES[1], AXES[2]],
  translation_mm,
});

export const turned = ({ rotation }: RigidTransform, direction: Vec): Vec =>
  rotation.map((row) => dot(row, direction)) as Vec;

export const moved = (transform: RigidTransform, point: Vec): Vec =>
  add(turned(transform, point), transform.translation_mm);

export function inverse({ rotation, translation_mm }: RigidTransform): RigidTransform {
  const transposed = [0, 1, 2].map((column) => rotation.map((row) => row[column])) as RigidTransform["rotation"];
  const turn = { rotation: transposed, translation_mm };
  return { rotation: transposed, translation_mm: scale(turned(turn, translation_mm), -1) };
}

/** `first`, and then `second`. */
export function composed(first: RigidTransform, second: RigidTransform): RigidTransform {
  const back = inverse(first);
  return {
    rotation: second.rotation.map((row) => turned(back, row)) as RigidTransform["rotation"],
    translation_mm: moved(second, first.translation_mm),
  };
}

export const degreesOf = ({ rotation: [x, y, z] }: RigidTransform): number =>
  (Math.acos(clamp((x[0] + y[1] + z[2] - 1) / 2, -1, 1)) * 180) / Math.PI;
