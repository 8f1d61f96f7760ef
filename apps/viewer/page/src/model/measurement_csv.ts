// Exports the measurements of all open series as one CSV file.
import { computed } from "@preact/signals";
import { jobRequest } from "../server/connection";
import { seriesById } from "../server/library";
import type { EllipseStatistics, Statistics } from "../server/protocol";
import { channelsOf, frameOf, timeOf } from "./channels";
import { pluralized } from "./format";
import { listedIds } from "./layout";
import { ellipsesAt, sizeOf, valueUnitOf } from "./measurements";
import { download, runJob, showNote } from "./notices";
import { fusedLayersOf, loadedLayersOf } from "./overlays";
import { distinctTitle } from "./privacy";
import { voxelsAt } from "./scenes";
import type { Measurement } from "./schema";
import { stateOf, type SeriesState } from "./series_state";
import { viewOf, workspace } from "./workspace";

type Row = Record<string, string | number | undefined>;

const STATISTICS_COLUMNS = ["mean", "standard_deviation", "minimum", "maximum", "value_unit"];
const pointColumns = (unit: string): string[] =>
  [1, 2, 3].flatMap((point) => ["x", "y", "z"].map((axis) => `${axis}${point}_${unit}`));
/** Every file has these. Columns for points in pixels and for further fused volumes follow, if a row has them. */
const COLUMNS = [
  ...["name", "type", "size", "size_unit", ...STATISTICS_COLUMNS, ...STATISTICS_COLUMNS.map((name) => `fused_${name}`)],
  ...["series", "frame", ...pointColumns("mm")],
];

const isMeasured = (id: string): boolean => Boolean(viewOf(id).settings.measurements?.length);
export const hasMeasurements = computed(() => listedIds.value.some(isMeasured));

/** Quotes text, and guards against CSV injection: a spreadsheet would run text that begins like a formula. */
function csvCell(value: string | number | undefined): string {
  if (typeof value !== "string") return value === undefined ? "" : String(Number(value.toPrecision(10)));
  return `"${(/^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

const named = (names: string[], values: Row[string][]): Row =>
  Object.fromEntries(names.map((name, i) => [name, values[i]]));

const statisticsCells = (prefix: string, of: Statistics | null | undefined, unit?: string): Row =>
  named(
    STATISTICS_COLUMNS.map((name) => prefix + name),
    of ? [of.mean, of.deviation, of.least, of.greatest, unit] : [],
  );

/** The first fused volume's columns begin with "fused_", and the second one's with "fused2_". */
function fusedCells(state: SeriesState, found: EllipseStatistics | undefined): Row {
  const all = found ? [found.fused, ...found.more_fused] : [];
  const cells = all.flatMap((values, i) =>
    Object.entries(statisticsCells(`fused${i > 0 ? i + 1 : ""}_`, values, loadedLayersOf(state).at(i)?.details?.unit)),
  );
  return Object.fromEntries(cells);
}

/** An ellipse has a row for each channel that shows, with that channel's frame. */
function rowsOf(state: SeriesState, one: Measurement, found: EllipseStatistics | undefined): Row[] {
  const [own, channels, { has_spacing, geometry }] = [state.series.value!, channelsOf(state), state.details.value];
  const [unit, unitMm] = has_spacing ? ["mm", 1] : ["px", geometry.spacing_mm[0]];
  const [size_unit, power] = {
    length: [unit, 1] as const,
    angle: ["deg", 0] as const,
    ellipse: [`${unit}2`, 2] as const,
  }[one.kind];
  return [found?.volume, ...(found?.more_channels ?? [])].map((values, i) => {
    const channel = found && channels.drawn.value.at(i);
    return {
      name: channel !== undefined && own.channels.length > 1 ? `${one.name}, ${channels.nameOf(channel)}` : one.name,
      type: one.kind,
      size: sizeOf(one) / unitMm ** power,
      size_unit,
      ...statisticsCells("", values, valueUnitOf(state)),
      ...fusedCells(state, found),
      series: distinctTitle(state.id),
      frame: 1 + (channel === undefined ? one.frame : frameOf(own, timeOf(own, one.frame), channel)),
      // A straightened view's coordinates are not the patient's.
      ...(!state.curve.value &&
        named(
          pointColumns(unit),
          one.points_mm.flat().map((mm) => mm / unitMm),
        )),
    };
  });
}

async function measure(state: SeriesState, signal: AbortSignal): Promise<Row[]> {
  const hasLoadedOverlays = (): boolean =>
    fusedLayersOf(state).value.every(
      ({ details, error, settings }) => details ?? error ?? !seriesById(settings.series),
    );
  await state.load(signal, hasLoadedOverlays);
  const all = state.settings.value.measurements;
  const queries = [...new Set(all.filter(({ kind }) => kind === "ellipse").map(({ frame }) => frame))].map((time) => ({
    time,
    params: { content: { ...voxelsAt(state, time), labels: null }, ellipses: ellipsesAt(state, time) },
  }));
  const results = new Map<number, EllipseStatistics[]>();
  for (const { time, params } of queries) results.set(time, (await jobRequest("ellipses", params, { signal })).result);
  return all.flatMap((one) => rowsOf(state, one, one.kind === "ellipse" ? results.get(one.frame)?.shift() : undefined));
}

export function exportCsv(): Promise<void> {
  return runJob("Measuring", "The measurements were not exported.", async (signal) => {
    const rows: Row[] = [];
    for (const id of listedIds.value.filter(isMeasured)) rows.push(...(await measure(stateOf(id), signal)));
    const columns = [...new Set([...COLUMNS, ...rows.flatMap(Object.keys)])];
    const lines = [columns, ...rows.map((row) => columns.map((name) => csvCell(row[name])))].map((line) =>
      line.join(","),
    );
    // Without a byte order mark, Excel reads the file as Latin-1.
    download("measurements.csv", `\uFEFF${lines.join("\r\n")}\r\n`, "text/csv");
    const others = Object.keys(workspace.value.views).filter((id) => isMeasured(id) && !listedIds.value.includes(id));
    const count = others.reduce((sum, id) => sum + viewOf(id).settings.measurements!.length, 0);
    if (count > 0)
      showNote(`The file lacks ${pluralized(count, "measurement")} of series that are not in the list.`, true);
  });
}
