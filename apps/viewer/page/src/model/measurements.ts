// Length, angle and ellipse measurements. Points are in patient space, so tilt and spacing cannot distort them.
import { computed, signal } from "@preact/signals";
import { liveQuery } from "../server/query";
import type { Ellipse } from "../server/protocol";
import { channelsOf } from "./channels";
import { formatArea, formatLength, statisticsLines, titleOf } from "./format";
import { isSameJson } from "./json";
import { failure } from "./notices";
import { loadedLayersOf } from "./overlays";
import { voxelsOf, voxelsVersionOf } from "./scenes";
import { MAX_MEASUREMENTS, type Measurement } from "./schema";
import { current, perSeries, type SeriesState } from "./series_state";
import { edit, settings } from "./state";
import { cross, dot, length, midpoint, scale, sub } from "./vec";

export const measurements = computed(() => settings.value.measurements);
/** The measurement itself and not its place in the list, which an undo can change. */
export const selected = signal<Measurement | null>(null);

/** In a colour series, an ellipse measures brightness. */
export const valueUnitOf = (state: SeriesState): string =>
  state.series.value?.is_color ? "brightness" : state.details.value.unit;

export function ellipseOf({ points_mm: [a, b], forward, up }: Measurement): Ellipse {
  const right = cross(forward, up);
  const half = scale(sub(b, a), 0.5);
  return { center_mm: midpoint(a, b), first_mm: scale(right, dot(half, right)), second_mm: scale(up, dot(half, up)) };
}

/** In millimetres, degrees or square millimetres. */
export function sizeOf(measurement: Measurement): number {
  const [a, b, c] = measurement.points_mm;
  if (measurement.kind === "length") return length(sub(b, a));
  if (measurement.kind === "angle")
    return (Math.atan2(length(cross(sub(a, b), sub(c, b))), dot(sub(a, b), sub(c, b))) * 180) / Math.PI;
  const { first_mm, second_mm } = ellipseOf(measurement);
  return Math.PI * length(first_mm) * length(second_mm);
}

export function addMeasurement(drawn: Omit<Measurement, "name">): void {
  const all = measurements.value;
  if (all.length >= MAX_MEASUREMENTS) {
    failure.value = { what: "The measurement was not added.", why: `a series has at most ${MAX_MEASUREMENTS}` };
    return;
  }
  let number = 1;
  while (all.some(({ name }) => name === `${titleOf(drawn.kind)} ${number}`)) number++;
  selected.value = { name: `${titleOf(drawn.kind)} ${number}`, ...drawn };
  edit({ measurements: [...all, selected.value] });
}

export function changeMeasurement(index: number, change: Partial<Measurement>, gesture?: string): void {
  if (index >= measurements.value.length) return;
  const changed = { ...measurements.value[index], ...change };
  selected.value = changed;
  edit({ measurements: measurements.value.with(index, changed) }, gesture);
}

export function removeMeasurement(one: Measurement | null): void {
  if (one && measurements.value.includes(one))
    edit({ measurements: measurements.value.filter((other) => other !== one) });
}

export const ellipsesAt = (state: SeriesState, time: number): Ellipse[] =>
  state.settings.value.measurements.filter((one) => one.kind === "ellipse" && one.frame === time).map(ellipseOf);

// Keyed by the ellipse's coordinates, so that a moved ellipse or another time frame never shows stale statistics.
const statisticsOf = perSeries((state) => {
  const { reply } = liveQuery(
    "ellipses",
    () => {
      const ellipses = ellipsesAt(state, state.frame.value);
      return state.isReady.value && ellipses.length > 0 ? { content: voxelsOf(state).value, ellipses } : null;
    },
    voxelsVersionOf(state),
    state.isPaused,
  );
  return computed(() => {
    const { params, result } = reply.value ?? {};
    const isCurrent = isSameJson(params?.content, voxelsOf(state).value);
    return new Map(isCurrent ? params?.ellipses.map((ellipse, i) => [JSON.stringify(ellipse), result?.[i]]) : []);
  });
});

export function measurementLabels(measurement: Measurement, state = current.value): string[] {
  // An angle is drawn one arm at a time.
  if (measurement.kind === "angle" && measurement.points_mm.length < 3) return [];
  const [size, details, channels] = [sizeOf(measurement), state.details.value, channelsOf(state)];
  if (measurement.kind === "length") {
    const [from, to] = measurement.points_mm;
    const isAcross = Math.abs(dot(sub(to, from), measurement.forward)) > 1e-4 * size;
    return [formatLength(size, details), ...(isAcross ? ["across slices"] : [])];
  }
  if (measurement.kind === "angle") return [`${size.toFixed(1)}°`];
  if (measurement.frame !== state.frame.value) return [formatArea(size, details)];
  const {
    volume,
    more_channels = [],
    fused,
    more_fused = [],
  } = statisticsOf(state).value.get(JSON.stringify(ellipseOf(measurement))) ?? {};
  const ofChannels = channels.drawn.value.flatMap((channel, i) =>
    statisticsLines([volume, ...more_channels][i], "")
      .slice(0, 1)
      .map((line) => `${channels.nameOf(channel)}: ${line}`),
  );
  return [
    formatArea(size, details),
    ...(more_channels.length > 0 ? ofChannels : statisticsLines(volume, valueUnitOf(state))),
    ...loadedLayersOf(state).flatMap((layer, i) =>
      statisticsLines([fused, ...more_fused][i], layer.details!.unit || (i === 0 ? "(fused)" : `(fused ${i + 1})`)),
    ),
  ];
}
