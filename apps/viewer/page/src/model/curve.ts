// A curve through clicked points, and the view of the scan straightened along it.
import { batch, computed, effect, untracked } from "@preact/signals";
import { liveQuery } from "../server/query";
import { isSameJson } from "./json";
import { relist, setCells } from "./layout";
import { failure } from "./notices";
import { MAX_CURVE_POINTS, type Curve, type PaneName } from "./schema";
import { current, perSeries, shownStates, stateOf, type SeriesState } from "./series_state";
import { details, edit, settings } from "./state";
import { along, length, rounded, sub, type Vec } from "./vec";
import { cells, links, randomName, scanIdOf, tool, updateWorkspace, workspace } from "./workspace";

const UPDATE_DELAY_MS = 300;

/** The spline of a scan's curve or of a straightened view's, with its length. */
export const splineOf = perSeries((state) => {
  const points = computed(() => (state.curve.value ?? state.settings.value.curve)?.points_mm ?? []);
  const { reply } = liveQuery(
    "curve",
    () => (points.value.length >= 2 ? { points_mm: points.value } : null),
    undefined,
    state.isPaused,
  );
  return computed(() => (points.value.length >= 2 ? reply.value?.result : undefined));
});

export function setCurvePoints(points_mm: Vec[], gesture?: string): void {
  const { is_microscopy, has_spacing, geometry } = details.value;
  const voxel_mm = Math.min(...geometry.spacing_mm);
  const width_mm =
    settings.value.curve?.width_mm ?? (is_microscopy || !has_spacing ? 80 * voxel_mm : Math.min(80, 320 * voxel_mm));
  edit({ curve: points_mm.length > 0 ? { points_mm: points_mm.map(rounded), width_mm } : null }, gesture);
}

export function addCurvePoint(point: Vec): void {
  const points = settings.value.curve?.points_mm ?? [];
  if (points.length >= MAX_CURVE_POINTS)
    failure.value = { what: "The point was not added.", why: `a curve has at most ${MAX_CURVE_POINTS}` };
  else if (points.length === 0 || length(sub(points.at(-1)!, rounded(point))) > 0) setCurvePoints([...points, point]);
}

/** The id of the scan's view along this curve. A view with measurements keeps its curve, so that they stay true. */
function viewAlong(scan: SeriesState, curve: Curve): string {
  const views = Object.keys(workspace.value.views)
    .filter((id) => id !== scan.id && scanIdOf(id) === scan.id)
    .map(stateOf);
  const same = views.find((view) => isSameJson(view.curve.value, curve));
  const unmeasured = views.find(({ view, history: { value: steps } }) =>
    [view.value.settings, ...steps.past, ...steps.future].every(({ measurements }) => !measurements?.length),
  );
  const view = same ?? unmeasured ?? stateOf(`${scan.id}~${randomName()}`);
  relist([view.id]);
  if (same) return same.id;
  view.changeView({ straightened_along: curve, navigation: { frame: scan.frame.value } });
  return view.id;
}

/** Shows a pane of the scan beside the two straightened views and the cross-section. */
export function showStraightened(beside: PaneName): void {
  const [scan, { curve }] = [current.value, settings.value];
  if (!curve) return;
  batch(() => {
    const series = viewAlong(scan, curve);
    const panes = (["coronal", "axial", "sagittal"] as const).map((pane) => ({ series, pane }));
    setCells([{ series: scan.id, pane: beside }, ...panes]);
    tool.value = "window";
  });
}

function pointAlong(path: Vec[], distance_mm: number): Vec {
  let left = Math.max(0, distance_mm);
  for (let i = 1; i < path.length; i++) {
    const step = sub(path[i], path[i - 1]);
    if (left < length(step)) return along(path[i - 1], step, left / length(step));
    left -= length(step);
  }
  return path.at(-1)!;
}

export function startCurves(): void {
  // A straightened view that is on the screen follows the edits of its scan's curve.
  const curve = computed(() => settings.value.curve);
  let last: { scan: SeriesState; curve: Curve | null } | undefined;
  let timer: number | undefined;
  effect(() => {
    const [scan, next, before] = [current.value, curve.value, last];
    last = { scan, curve: next };
    if (before?.scan !== scan || !next || next.points_mm.length < 2) return;
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      const shown = shownStates.value.find((view) => view !== scan && scanIdOf(view.id) === scan.id);
      if (!shown) return;
      const series = viewAlong(scan, next);
      updateWorkspace({
        layout: cells.value.map((cell) => (cell.series === shown.id ? { ...cell, series } : cell)),
        ...(current.value === shown && { series }),
      });
    }, UPDATE_DELAY_MS);
  });

  // The scan's crosshair goes to the place on the curve that the cross-section shows.
  const distance = computed(() => (current.value.curve.value ? -current.value.navigation.value.crosshair_mm[2] : null));
  effect(() => {
    const path = splineOf().value?.path_mm;
    if (distance.value === null || !path || !links.value.position || !current.value.isReady.value) return;
    const crosshair_mm = pointAlong(path, distance.value);
    untracked(() => stateOf(scanIdOf(current.value.id)).navigate({ crosshair_mm }));
  });
}
