// Length, angle and ellipse measurements, and their CSV export. Points are in patient space, so tilt and spacing cannot
// distort them.
import { computed, effect, signal } from "@preact/signals";
import { request } from "../server/connection";
import { liveQuery } from "../server/query";
import type { Ellipse, EllipseStatistics, Statistics } from "../server/protocol";
import { drawnChannels, frameOf, nameOfChannel, timeOf } from "./channels";
import { formatArea, formatLength, formatNumber, titleOf, withUnit } from "./format";
import { download, failure, runJob } from "./notices";
import { seriesTitle } from "./privacy";
import { uncutContent, uncutContentAt, voxelsVersion } from "./scenes";
import { MAX_MEASUREMENTS, type Measurement } from "./schema";
import { edit, details, frame, isReady, fusedQuery, series, seriesId, settings } from "./state";
import { cross, dot, length, midpoint, scale, sub } from "./vec";

export const measurements = computed(() => settings.value.measurements);
/** An index into `measurements`. */
export const selected = signal<number | null>(null);

effect(() => {
  void seriesId.value;
  selected.value = null;
});

/** In a colour series, an ellipse measures brightness. */
const valueUnit = computed(() => (series.value?.is_color ? "brightness" : details.value.unit));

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
  edit({ measurements: [...all, { name: `${titleOf(drawn.kind)} ${number}`, ...drawn }] });
  selected.value = all.length;
}

export function changeMeasurement(index: number, change: Partial<Measurement>, gesture?: string): void {
  edit({ measurements: measurements.value.map((one, i) => (i === index ? { ...one, ...change } : one)) }, gesture);
}

export function removeMeasurement(index: number): void {
  edit({ measurements: measurements.value.filter((_, i) => i !== index) });
  selected.value = null;
}

const ellipsesAt = (time: number): Ellipse[] =>
  measurements.value.filter((one) => one.kind === "ellipse" && one.frame === time).map(ellipseOf);
const ellipses = computed(() => ellipsesAt(frame.value));
const { reply } = liveQuery(
  "ellipses",
  () => (isReady.value && ellipses.value.length > 0 ? { content: uncutContent.value, ellipses: ellipses.value } : null),
  voxelsVersion,
);

// Keyed by the ellipse's coordinates, so that a moved ellipse or another time frame never shows stale statistics.
const statistics = computed(() => {
  const { params, result } = reply.value ?? {};
  const isCurrent = JSON.stringify(params?.content) === JSON.stringify(uncutContent.value);
  return new Map(isCurrent ? params?.ellipses.map((ellipse, i) => [JSON.stringify(ellipse), result?.[i]]) : []);
});

export function measurementLabels(measurement: Measurement): string[] {
  // An angle is drawn one arm at a time.
  if (measurement.kind === "angle" && measurement.points_mm.length < 3) return [];
  const size = sizeOf(measurement);
  if (measurement.kind === "length") {
    const [from, to] = measurement.points_mm;
    return Math.abs(dot(sub(to, from), measurement.forward)) > 1e-4 * size
      ? [formatLength(size), "across slices"]
      : [formatLength(size)];
  }
  if (measurement.kind === "angle") return [`${size.toFixed(1)}°`];
  if (measurement.frame !== frame.value) return [formatArea(size)];
  const { volume, more_channels = [], fused } = statistics.value.get(JSON.stringify(ellipseOf(measurement))) ?? {};
  const describe = (found: Statistics | null | undefined, unit: string): string[] =>
    found
      ? [
          `${formatNumber(found.mean)} ± ${withUnit(found.deviation, unit, 3)}`,
          `${formatNumber(found.least)} to ${withUnit(found.greatest, unit)}`,
        ]
      : [];
  const ofChannels = drawnChannels.value.flatMap((channel, i) =>
    describe([volume, ...more_channels][i], "")
      .slice(0, 1)
      .map((line) => `${nameOfChannel(channel)}: ${line}`),
  );
  return [
    formatArea(size),
    ...(more_channels.length > 0 ? ofChannels : describe(volume, valueUnit.value)),
    ...describe(fused, fusedQuery.details.value?.unit || "(fused)"),
  ];
}

/** Quotes text, and guards against CSV injection: a spreadsheet would run text that begins like a formula. */
function csvCell(value: string | number | undefined): string {
  if (typeof value !== "string") return value === undefined ? "" : String(Number(value.toPrecision(10)));
  return `"${(/^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

const STATISTICS_COLUMNS = ["mean", "standard_deviation", "minimum", "maximum", "value_unit"];
const COLUMNS = [
  ...["name", "type", "size", "size_unit", ...STATISTICS_COLUMNS, ...STATISTICS_COLUMNS.map((name) => `fused_${name}`)],
  ...["series", "frame", ...[1, 2, 3].flatMap((point) => ["x", "y", "z"].map((axis) => `${axis}${point}_mm`))],
];

export function exportCsv(): Promise<void> {
  const all = measurements.value;
  const queries = [...new Set(all.map((one) => one.frame))].map((time) => ({
    time,
    params: { content: uncutContentAt(time), ellipses: ellipsesAt(time) },
  }));
  const [own, channels] = [series.value, drawnChannels.value];
  const units = { volume: valueUnit.value, fused: fusedQuery.details.value?.unit };
  const title = series.value && seriesTitle(series.value);
  return runJob("Measuring", "The measurements were not exported.", async (signal) => {
    const results = new Map<number, EllipseStatistics[]>();
    for (const { time, params } of queries) results.set(time, (await request("ellipses", params, { signal })).result);
    const rows = all.flatMap((one) => {
      const found = one.kind === "ellipse" ? results.get(one.frame)?.shift() : undefined;
      const cells = (of: Statistics | null | undefined, unit?: string): (string | number | undefined)[] => [
        of?.mean,
        of?.deviation,
        of?.least,
        of?.greatest,
        of ? unit : undefined,
      ];
      const unit = { length: "mm", angle: "deg", ellipse: "mm2" }[one.kind];
      // An ellipse has a row for each channel that shows, with that channel's frame.
      return [found?.volume, ...(found?.more_channels ?? [])].map((values, i) => {
        const isChannel = found && own && channels.length > 0;
        const name = isChannel && own.channels.length > 1 ? `${one.name}, ${nameOfChannel(channels[i])}` : one.name;
        const index = isChannel ? frameOf(own, timeOf(own, one.frame), channels[i]) : one.frame;
        const numbers = [sizeOf(one), unit, ...cells(values, units.volume), ...cells(found?.fused, units.fused)];
        const row = [name, one.kind, ...numbers, title, index + 1, ...one.points_mm.flat()];
        return COLUMNS.map((_, column) => csvCell(row[column])).join(",");
      });
    });
    // Without a byte order mark, Excel reads the file as Latin-1.
    download("measurements.csv", `\uFEFF${[COLUMNS.join(","), ...rows].join("\r\n")}\r\n`, "text/csv");
  });
}
