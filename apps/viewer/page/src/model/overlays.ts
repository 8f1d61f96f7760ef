// What lies over a series: its label map and its fused volumes.
import { computed } from "@preact/signals";
import { seriesById, throttledVersions } from "../server/library";
import type { SeriesChoice, SeriesDetails } from "../server/protocol";
import { liveQuery } from "../server/query";
import { alignmentBetween } from "./alignment";
import { frameOf, timeCount, timeOf } from "./channels";
import { niceFloor } from "./format";
import { MAX_MORE_FUSED, type Fused, type Settings, type Window } from "./schema";
import { perSeries, queryDetails, type SeriesState } from "./series_state";
import { edit } from "./state";
import { scanIdOf } from "./workspace";

/** An overlay with as many frames or time points as the volume shows the same one. Undefined for others. */
export function matchingFrame(state: SeriesState, id: string, index: number): number | undefined {
  const [overlay, main] = [seriesById(id), state.series.value];
  if (!overlay || !main) return undefined;
  if (overlay.frames === main.frames) return index;
  return timeCount(overlay) === timeCount(main) && timeCount(main) > 1
    ? frameOf(overlay, timeOf(main, index), 0)
    : undefined;
}

/** Names a frame of another series where it lies in this one. Null until its files have been opened. */
export function choiceWithin(state: SeriesState, id: string, frame: number, suv: boolean): SeriesChoice | null {
  const transform = alignmentBetween(id, scanIdOf(state.id));
  return seriesById(id) ? { ...state.choice(frame, suv), id, ...(transform && { transform }) } : null;
}

export const overlayChoice = (
  state: SeriesState,
  id: string,
  time: number,
  ownFrame = 0,
  suv = false,
): SeriesChoice | null => choiceWithin(state, id, matchingFrame(state, id, time) ?? ownFrame, suv);

/** The labels that the label map has, or the error of reading it. */
export const labelListOf = perSeries((state) => {
  const id = computed(() => state.chosen.value.labels?.series ?? "");
  const { reply } = liveQuery(
    "labels",
    () => {
      const scan = { id: scanIdOf(state.id), frame: 0, suv: state.chosen.value.suv ?? false };
      return seriesById(id.value) && state.series.value
        ? { series: { id: id.value, frame: 0, suv: false }, scan }
        : null;
    },
    computed(() => throttledVersions.value[id.value] ?? 0),
    state.isPaused,
  );
  return computed(() => (reply.value?.params.series.id === id.value ? reply.value : null));
});

export interface FusedLayer {
  settings: Fused;
  /** Null while it loads, and if it cannot be read. */
  details: SeriesDetails | null;
  error: string | undefined;
  progress: number | null;
  window: Window | null;
  /** The values along which lines are drawn on slices. */
  isolines: number[];
}

export const fusedIn = ({ fused, more_fused = [] }: Partial<Settings>): Fused[] =>
  fused ? [fused, ...more_fused] : [];

export function setFused([fused, ...more_fused]: Fused[], gesture?: string): void {
  edit({ fused: fused ?? null, more_fused }, gesture);
}

/** About five round values within the window. */
function roundLevels({ width, level }: Window): number[] {
  const step = niceFloor(width / 3.5);
  const first = Math.floor((level - width / 2) / step + 1e-9) + 1;
  const count = Math.ceil((level + width / 2) / step - 1e-9) - first;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

export const fusedLayersOf = perSeries((state) => {
  const all = computed(() => fusedIn(state.chosen.value));
  const queries = Array.from({ length: 1 + MAX_MORE_FUSED }, (_, i) =>
    queryDetails(() => all.value[i] && { id: all.value[i].series, suv: all.value[i].suv }, state.isPaused),
  );
  return computed(() =>
    all.value.map((settings, i): FusedLayer => {
      const details = queries[i].details.value;
      const window = settings.window ?? details?.own_window ?? details?.windows.mip ?? null;
      const isolines = settings.isolines?.length === 0 && window ? roundLevels(window) : (settings.isolines ?? []);
      const progress = details ? null : queries[i].progress.value;
      return { settings, details, error: queries[i].error.value, progress, window, isolines };
    }),
  );
});

/** The fused volumes that can be drawn now. */
export const loadedLayersOf = (state: SeriesState): FusedLayer[] =>
  fusedLayersOf(state).value.filter(({ details }) => details);
