// Keeps the position, zoom and window of the series in a layout in step with those of the current series.
import { batch, effect } from "@preact/signals";
import type { Geometry } from "../server/protocol";
import { alignmentBetween, alignments } from "./alignment";
import { mayBeCt } from "./defaults";
import { isSameJson } from "./json";
import { centerOf, snapped } from "./planes";
import { moved, translation, turned } from "./rigid";
import { PANES, PLANES, type Navigation, type RigidTransform, type Window } from "./schema";
import { current, shownStates, type SeriesState } from "./series_state";
import { dot, extentAlong, orthonormalized, sub, type Vec } from "./vec";
import { links } from "./workspace";

function isWithin({ corners_mm }: Geometry, point: Vec, directions: Vec[]): boolean {
  return directions.every((direction) => {
    const [low, high] = extentAlong(corners_mm, direction);
    return dot(point, direction) >= low && dot(point, direction) <= high;
  });
}

const holdsCenterOf = (outer: Geometry, inner: Geometry): boolean =>
  isWithin(outer, centerOf(inner), [outer.x_axis, outer.y_axis, outer.normal]);

/** Studies of different days may lie far apart in patient space. Until they are aligned, their centres are matched. */
function mappingBetween(from: SeriesState, to: SeriesState): RigidTransform {
  const [a, b] = [from.details.value.geometry, to.details.value.geometry];
  const overlap = holdsCenterOf(a, b) || holdsCenterOf(b, a);
  return alignmentBetween(from.id, to.id) ?? translation(overlap ? [0, 0, 0] : sub(centerOf(b), centerOf(a)));
}

function followNavigation(leader: SeriesState, follower: SeriesState): void {
  const { position, zoom } = links.value;
  if (leader.curve.value || follower.curve.value || !(position || zoom)) return;
  const [from, mapping, next] = [
    leader.navigation.value,
    mappingBetween(leader, follower),
    { ...follower.navigation.value },
  ];
  for (const name of PANES) {
    const { forward, up, center_mm, span_mm } = from[name];
    const directions = orthonormalized(turned(mapping, forward), turned(mapping, up));
    next[name] = {
      ...next[name],
      ...(position && { ...directions, center_mm: moved(mapping, center_mm) }),
      ...(zoom && { span_mm }),
    };
  }
  if (position) {
    const { geometry } = follower.details.value;
    const point = moved(mapping, from.crosshair_mm);
    const normals = PLANES.map((name) => next[name].forward);
    // Past its end a series shows nothing, as its last slice would be another place in the body.
    next.crosshair_mm = isWithin(geometry, point, normals) ? snapped(geometry, next, point) : point;
  }
  follower.navigate(next);
}

/** A window means the same only for values of one kind. */
function followWindow(leader: SeriesState, follower: SeriesState): void {
  const [a, b] = [leader.details.value, follower.details.value];
  const areAlike = (a.modality === b.modality && a.unit === b.unit) || (mayBeCt(a) && mayBeCt(b));
  const { window } = leader.settings.value;
  if (links.value.window && areAlike && !isSameJson(window, follower.settings.value.window))
    follower.override({ window });
}

export function startLinks(): void {
  // What each series had when they were last in step. Only a change since then is passed on.
  let inStep = new Map<SeriesState, { navigation: Navigation; window: Window }>();
  let lastRules = "";
  effect(() => {
    const states = shownStates.value.filter((state) => state.isReady.value);
    if (states.length === 0) return;
    const rules = JSON.stringify([links.value, alignments.value]);
    // A series that has just joined follows those that were there, even if it is the current one.
    const candidates = [current.value, ...states].filter((state) => states.includes(state));
    const leader = candidates.find((state) => inStep.has(state)) ?? candidates[0];
    const before = inStep.get(leader);
    batch(() => {
      for (const follower of states.filter((state) => state !== leader)) {
        const isNew = rules !== lastRules || !inStep.has(follower);
        if (isNew || before?.navigation !== leader.navigation.value) followNavigation(leader, follower);
        if (isNew || before?.window !== leader.settings.value.window) followWindow(leader, follower);
      }
    });
    lastRules = rules;
    inStep = new Map(
      states.map((state) => [state, { navigation: state.navigation.value, window: state.settings.value.window }]),
    );
  });
}
