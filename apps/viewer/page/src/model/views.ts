// Operations on stored views: what work they hold, merging two of them, and giving their series other ids.
import { batch } from "@preact/signals";
import { pluralized } from "./format";
import { isSameJson } from "./json";
import { MAX_MEASUREMENTS, type Settings, type View, type Workspace } from "./schema";
import { histories, randomName, scanIdOf, updateWorkspace, workspace } from "./workspace";

export type Views = Workspace["views"];

/** The settings that took effort to make. A window or a camera is quickly set again. */
export function workIn({ settings }: View): Partial<Settings> {
  const { measurements, lassos, region, curve, alignments, crop, clip, preset, transfer_function } = settings;
  const all = {
    measurements,
    lassos,
    region,
    curve,
    alignments,
    crop,
    clip,
    ...(preset === null && { transfer_function }),
  };
  return Object.fromEntries(Object.entries(all).filter(([, one]) => (Array.isArray(one) ? one.length > 0 : one)));
}

/** Such as "3 measurements, 1 cut, 1 region". */
export function describeWork(views: Views): string {
  const all = Object.values(views).map(workIn);
  const count = (of: (work: Partial<Settings>) => number): number => all.reduce((sum, work) => sum + of(work), 0);
  const counts: [number, string][] = [
    [count(({ measurements }) => measurements?.length ?? 0), "measurement"],
    [count(({ lassos, crop, clip }) => (lassos?.length ?? 0) + (crop ? 1 : 0) + (clip ? 1 : 0)), "cut"],
    [count(({ region }) => (region ? 1 : 0)), "region"],
    [count(({ curve }) => (curve ? 1 : 0)), "curve"],
    [count(({ alignments }) => alignments?.length ?? 0), "alignment"],
    [count(({ transfer_function }) => (transfer_function ? 1 : 0)), "transfer function"],
  ];
  return counts.flatMap(([number, noun]) => (number > 0 ? [pluralized(number, noun)] : [])).join(", ");
}

/** `incoming`, with the measurements of both, and with a region, a curve and alignments that only `own` has. */
function merged(own: View, incoming: View): View {
  const all = [...(incoming.settings.measurements ?? []), ...(own.settings.measurements ?? [])];
  const distinct = [...new Map(all.map((one) => [JSON.stringify([one.kind, one.frame, one.points_mm]), one])).values()];
  if (distinct.length > MAX_MEASUREMENTS)
    throw new Error(`with this tab's, a series would have over ${MAX_MEASUREMENTS} measurements; use a new tab`);
  const { region, curve, alignments } = { ...workIn(own), ...workIn(incoming) };
  const both = workIn({ ...incoming, settings: { measurements: distinct, region, curve, alignments } });
  return { ...own, ...incoming, settings: { ...incoming.settings, ...both } };
}

/** Adds stored views to the workspace, as a step to undo in each series. Returns whether that replaced any work. */
export function addViews(incoming: Views): boolean {
  const [views, steps] = [{ ...workspace.value.views }, { ...histories.value }];
  let replacesWork = false;
  for (const [id, view] of Object.entries(incoming)) {
    let own = Object.hasOwn(views, id) ? views[id] : undefined;
    // Measurements on a straightened view hold only along its own curve, so that view stays as another.
    if (own && !isSameJson(own.straightened_along, view.straightened_along)) {
      if (own.settings.measurements?.length) views[`${scanIdOf(id)}~${randomName()}`] = own;
      delete steps[id];
      own = undefined;
    }
    views[id] = own ? merged(own, view) : view;
    if (!own) continue;
    steps[id] = { past: [...(steps[id]?.past ?? []), own.settings], future: [] };
    replacesWork ||= Object.entries(workIn(own)).some(
      ([key, one]) => key !== "measurements" && !isSameJson(one, views[id].settings[key as keyof Settings]),
    );
  }
  batch(() => {
    histories.value = steps;
    updateWorkspace({ views });
  });
  return replacesWork;
}

function renamedSettings(settings: Partial<Settings>, rename: (id: string) => string): Partial<Settings> {
  const { labels, fused, more_fused, region, alignments } = settings;
  const renamed = <Part extends { series: string }>(part: Part): Part => ({ ...part, series: rename(part.series) });
  return {
    ...settings,
    ...(labels && { labels: renamed(labels) }),
    ...(fused && { fused: renamed(fused) }),
    ...(more_fused && { more_fused: more_fused.map(renamed) }),
    ...(region && { region: renamed(region) }),
    ...(alignments && { alignments: alignments.map(renamed) }),
  };
}

/** The ids of all scans that the workspace names. */
export function scansIn({ series, views, layout }: Workspace): string[] {
  const ids = [series, ...Object.keys(views), ...(layout ?? []).map((cell) => cell.series)];
  for (const { settings } of Object.values(views)) renamedSettings(settings, (id) => (ids.push(id), id));
  return [...new Set(ids.map(scanIdOf))];
}

/** Gives all that the workspace holds for the scan `from` to the scan `to`. Returns whether that replaced any work. */
export function renameScan(from: string, to: string): boolean {
  const rename = (id: string): string => (scanIdOf(id) === from ? to + id.slice(from.length) : id);
  const { series, views, layout } = workspace.value;
  const entries = Object.entries(views).map(([id, view]): [string, View] => [
    id,
    { ...view, settings: renamedSettings(view.settings, rename) },
  ]);
  const moving = entries.filter(([id]) => rename(id) !== id);
  // Merged first, so that a refusal changes nothing.
  for (const [id, view] of moving) if (Object.hasOwn(views, rename(id))) merged(views[rename(id)], view);
  return batch(() => {
    updateWorkspace({
      series: rename(series),
      views: Object.fromEntries(entries.filter(([id]) => rename(id) === id)),
      layout: layout?.map((cell) => ({ ...cell, series: rename(cell.series) })) ?? null,
    });
    return addViews(Object.fromEntries(moving.map(([id, view]) => [rename(id), view])));
  });
}
