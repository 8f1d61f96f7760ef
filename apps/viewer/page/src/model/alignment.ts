// Rigid alignment of one series to another. The fixed series holds it among its settings, and so can undo it.
import { jobRequest } from "../server/connection";
import { computedJson } from "./json";
import { runJob, showWarnings } from "./notices";
import { composed, inverse } from "./rigid";
import type { RigidTransform } from "./schema";
import { stateOf, type SeriesState } from "./series_state";
import { workspace } from "./workspace";

export const alignments = computedJson(() =>
  Object.entries(workspace.value.views).flatMap(([fixed, { settings }]) =>
    (settings.alignments ?? []).map(({ series, transform }) => ({ fixed, moving: series, transform })),
  ),
);

function direct(from: string, to: string): RigidTransform | undefined {
  const find = (moving: string, fixed: string): RigidTransform | undefined =>
    alignments.value.find((one) => one.moving === moving && one.fixed === fixed)?.transform;
  const back = find(to, from);
  return find(from, to) ?? (back && inverse(back));
}

/** What takes a point of one series to the same anatomy in another, if they are aligned to each other or to a third. */
export function alignmentBetween(from: string, to: string): RigidTransform | undefined {
  if (from === to) return undefined;
  const throughThird = alignments.value.flatMap(({ fixed, moving }) =>
    [fixed, moving].flatMap((third) => {
      const [first, second] = [direct(from, third), direct(third, to)];
      return first && second ? [composed(first, second)] : [];
    }),
  );
  return direct(from, to) ?? throughThird.at(0);
}

export const areAligned = (a: string, b: string): boolean => direct(a, b) !== undefined;

export function removeAlignment(a: string, b: string): void {
  for (const [fixed, moving] of [
    [a, b],
    [b, a],
  ]) {
    const state = stateOf(fixed);
    const own = state.settings.value.alignments;
    if (own.some(({ series }) => series === moving))
      state.edit({ alignments: own.filter(({ series }) => series !== moving) });
  }
}

export function align(fixed: SeriesState, moving: string[]): Promise<void> {
  return runJob("Aligning", "The series were not aligned.", async (signal, report) => {
    for (const [i, series] of moving.entries()) {
      const { result } = await jobRequest(
        "align",
        { fixed: fixed.choice(fixed.frame.value), moving: stateOf(series).choice(stateOf(series).frame.value) },
        { signal, onProgress: (fraction) => report((i + fraction) / moving.length) },
      );
      const others = fixed.settings.value.alignments.filter((one) => one.series !== series);
      fixed.edit({ alignments: [...others, { series, transform: result.transform }] });
      showWarnings(result.warnings);
    }
  });
}
