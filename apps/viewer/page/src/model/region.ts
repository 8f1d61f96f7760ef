// A region that is grown from clicks and corrected with a brush.
import { batch, computed, effect, signal } from "@preact/signals";
import { jobRequest } from "../server/connection";
import { seriesById } from "../server/library";
import type { SeriesDetails } from "../server/protocol";
import { liveQuery } from "../server/query";
import { channelsOf, frameOf, timeCount, timeOf } from "./channels";
import { PLACEHOLDER_DETAILS } from "./defaults";
import { download, failure, runJob, showNote, showWarnings } from "./notices";
import { choiceWithin, loadedLayersOf, matchingFrame } from "./overlays";
import { distinctTitle } from "./privacy";
import { regionChoice, voxelsOf, voxelsVersionOf } from "./scenes";
import { MAX_REGION_STEPS, type Region, type RegionStep, type Window } from "./schema";
import { current, perSeries, queryDetails, type SeriesState } from "./series_state";
import { details, edit, settings } from "./state";
import { length, rounded, sub, type Vec } from "./vec";

type Growth = Extract<RegionStep, { kind: "growth" }>;
/** Voxels that a region can be grown on. */
export interface Source extends Pick<Region, "series" | "frame" | "suv"> {
  details: SeriesDetails;
  /** The window that the voxels are shown with. */
  window: Window;
}

/** How the next click grows. A null threshold is chosen from the value under that click. */
export interface GrowthOptions {
  rule: "above" | "below" | "share";
  threshold: number | null;
  share: number;
  radius_mm: number;
}

const region = computed(() => settings.value.region);
/** An index into `sources`. */
const chosenSource = signal<number | null>(null);
const chosenOptions = signal<Partial<GrowthOptions>>({});
const chosenBrush = signal<number | null>(null);

effect(() => {
  void current.value;
  chosenSource.value = chosenBrush.value = null;
  chosenOptions.value = {};
});

/** The scan or each of its channels, and each fused volume. */
export const sources = computed((): Source[] => {
  const [state, channels] = [current.value, channelsOf()];
  const [frame, own] = [state.frame.value, state.series.value];
  const scan = {
    series: state.id,
    frame,
    suv: settings.value.suv,
    details: details.value,
    window: settings.value.window,
  };
  const ofChannels = channels.drawn.value.map((i) => ({
    ...scan,
    frame: frameOf(own!, timeOf(own!, frame), i),
    window: channels.windowOf(i) ?? scan.window,
  }));
  const fused = loadedLayersOf(state).map(({ settings: { series, suv, frame: chosen }, details: of, window }) => ({
    series,
    frame: matchingFrame(state, series, frame) ?? chosen,
    suv,
    details: of!,
    window: window!,
  }));
  return [...(ofChannels.length > 0 ? ofChannels : [scan]), ...fused];
});

// A region keeps its own series, frame and unit, whatever is shown later.
const regionDetailsOf = perSeries((state) =>
  queryDetails(() => {
    const own = state.chosen.value.region;
    return own && { id: own.series, suv: own.suv };
  }, state.isPaused),
);

/** The region's source. Before there is a region, it is the user's choice, or else a PET, or else the scan. */
export const source = computed((): Source => {
  const all = sources.value;
  if (!region.value)
    return all[chosenSource.value ?? all.findIndex(({ details: of }) => of.modality === "PT")] ?? all[0];
  const { series, frame, suv } = region.value;
  const alike = all.filter((one) => one.series === series && one.suv === suv);
  const shown = alike.find((one) => one.frame === frame) ?? alike.at(0);
  const own = shown?.details ?? regionDetailsOf().details.value ?? PLACEHOLDER_DETAILS;
  return { series, frame, suv, details: own, window: shown?.window ?? own.windows.slice };
});

export function chooseSource(index: number): void {
  chosenSource.value = index;
  chosenOptions.value = {};
}

/** Such as "cells.tif, GFP, time 2". */
export function sourceTitle({ series, frame }: Source): string {
  const one = seriesById(series);
  if (!one || one.frames < 2) return distinctTitle(series);
  if (one.channels.length === 0) return `${distinctTitle(series)}, frame ${frame + 1}`;
  const channel = one.channels.findIndex((_, i) => frameOf(one, timeOf(one, frame), i) === frame);
  const time = timeCount(one) > 1 ? `, time ${timeOf(one, frame) + 1}` : "";
  return `${distinctTitle(series)}, ${one.channels[channel]?.name || `channel ${channel}`}${time}`;
}

const voxelSize = computed(() => Math.min(...details.value.geometry.spacing_mm));
// Millimetres suit a patient, and voxels suit anything else.
const scaleMm = computed(() => (details.value.is_microscopy ? voxelSize.value : Math.min(1, 4 * voxelSize.value)));
export const brushRadius = computed(() => chosenBrush.value ?? 4 * scaleMm.value);

export function setBrushRadius(radius_mm: number): void {
  chosenBrush.value = radius_mm;
}

const lastGrowth = computed(() => region.value?.steps.findLast((step) => step.kind === "growth"));

/** The options of the last growth, so that the fields show what is in force, also after an undo. */
export const growthOptions = computed((): GrowthOptions => {
  const last = lastGrowth.value;
  const rule = source.value.details.modality === "PT" ? "share" : "above";
  const chosen: GrowthOptions = {
    rule,
    threshold: null,
    share: 0.4,
    radius_mm: 30 * scaleMm.value,
    ...chosenOptions.value,
  };
  if (!last) return chosen;
  const { low, high, share_of_maximum: share, radius_mm } = last;
  if (share !== null) return { ...chosen, rule: "share", share, radius_mm };
  return { ...chosen, rule: high === null ? "above" : "below", threshold: low ?? high, radius_mm };
});

function growthAt(seed_mm: Vec, { rule, threshold, share, radius_mm }: GrowthOptions): Growth {
  const [low, high] = [rule === "above" ? threshold : null, rule === "below" ? threshold : null];
  return { kind: "growth", seed_mm, radius_mm, low, high, share_of_maximum: rule === "share" ? share : null };
}

/** Null until the region has been measured since its last change. */
export const { currentReply: regionMeasures } = liveQuery(
  "region",
  () => {
    const chosen = regionChoice(current.value);
    return chosen && { region: chosen };
  },
  computed(() => voxelsVersionOf().value),
);

/** Changes how clicks grow, and grows the last click again in that way. */
export function changeGrowth(change: Partial<GrowthOptions>): void {
  const [now, last] = [region.value, lastGrowth.value];
  const next = { ...growthOptions.value, ...change };
  if (now && last) next.threshold ??= regionMeasures.value?.result?.threshold ?? source.value.window.level;
  batch(() => {
    chosenOptions.value = { ...chosenOptions.value, ...change };
    if (now && last)
      edit({
        region: { ...now, steps: now.steps.map((step) => (step === last ? growthAt(last.seed_mm, next) : step)) },
      });
  });
}

function addStep(state: SeriesState, { series, frame, suv }: Source, step: RegionStep, gesture?: string): boolean {
  const before = state.settings.value.region ?? { series, frame, suv, steps: [], cut: "none" };
  if (before.steps.length >= MAX_REGION_STEPS) {
    failure.value = {
      what: "The region was not changed.",
      why: `it has at most ${MAX_REGION_STEPS} clicks and strokes`,
    };
    return false;
  }
  state.edit({ region: { ...before, steps: [...before.steps, step] } }, gesture);
  return true;
}

/** Why the current series can have no region, if it cannot. */
export const regionObstacle = computed(() => {
  if (current.value.curve.value) return "A region is grown on the scan itself, and not on a straightened view.";
  if (details.value.is_pyramid) return "A region needs a whole volume. Save a level or a box with lamina convert.";
  return current.value.series.value?.is_color ? "A region needs values, and this series is in colour." : null;
});

export function growFrom(point: Vec): Promise<void> {
  const [state, from, options] = [current.value, source.value, growthOptions.value];
  const isRuleChosen = chosenOptions.value.rule !== undefined;
  return runJob("Growing", "The region was not grown.", async (signal) => {
    const volume = choiceWithin(state, from.series, from.frame, from.suv)!;
    const content = { ...voxelsOf(state).value, volume, labels: null, fused: null, more_fused: [], more_channels: [] };
    const { value } = (await jobRequest("probe", { content, point_mm: point }, { signal })).result;
    if (typeof value !== "number") return showNote("There is no value at that point to grow from.");
    // Halfway from the click's value to mid-grey takes in what looks like it on the screen.
    const automatic = {
      threshold: Number(((value + from.window.level) / 2).toPrecision(3)),
      rule: isRuleChosen || value >= from.window.level ? options.rule : "below",
    } as const;
    const needsThreshold = options.rule !== "share" && options.threshold === null;
    addStep(state, from, growthAt(rounded(point), needsThreshold ? { ...options, ...automatic } : options));
  });
}

/** Begins a stroke in the plane with this normal. Returns the function that continues it. */
export function beginStroke(point: Vec, normal: Vec, erases: boolean): (to: Vec) => void {
  const [state, radius_mm] = [current.value, brushRadius.value];
  let stroke: RegionStep = { kind: "stroke", points_mm: [rounded(point)], radius_mm, normal, erases };
  if ((erases && !region.value) || !addStep(state, source.value, stroke, "stroke")) return () => undefined;
  return (to) => {
    const now = state.settings.value.region;
    if (now?.steps.at(-1) !== stroke || stroke.kind !== "stroke") return;
    if (length(sub(to, stroke.points_mm.at(-1)!)) < radius_mm / 4) return;
    stroke = { ...stroke, points_mm: [...stroke.points_mm, rounded(to)] };
    state.edit({ region: { ...now, steps: now.steps.with(-1, stroke) } }, "stroke");
  };
}

export function exportRegion(format: "nii.gz" | "seg.nrrd"): Promise<void> {
  const chosen = regionChoice(current.value);
  return runJob("Saving the region", "The region was not saved.", async (signal) => {
    if (!chosen) throw new Error("the series that it was grown on is not open");
    const { result, bytes } = await jobRequest("region_file", { region: chosen, format }, { signal });
    download(`region.${format}`, bytes, "application/octet-stream");
    showWarnings(result.warnings);
  });
}
