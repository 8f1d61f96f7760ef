// Collects the warnings that a user should see before trusting the images.
import { computed } from "@preact/signals";
import { seriesById } from "../server/library";
import { capitalized } from "./format";
import { streamOf } from "./frame_stream";
import { checksumOf, hasOnlyNamesakes, namesakesOf, searches } from "./identity";
import { keepingError } from "./kept_work";
import { fusedLayersOf, labelListOf } from "./overlays";
import { redacted, distinctTitle } from "./privacy";
import { shownStates, type SeriesState } from "./series_state";
import { usedSlots } from "./slots";
import { scanIdOf } from "./workspace";

function identityWarnings(state: SeriesState): string[] {
  const [now, { checksum, spacing_mm }] = [checksumOf(state), state.view.value];
  if (!hasOnlyNamesakes(state) && (now === undefined || (checksum ?? now) === now)) return [];
  const spacing = spacing_mm ? ` (with --spacing ${spacing_mm.join(",")})` : "";
  const cause = `the session was saved for other voxels or another geometry under this name${spacing}`;
  return [`${cause}, so its measurements and cuts may not fit`];
}

function overlayWarnings(state: SeriesState, role: string, id: string, error: string | undefined): string[] {
  const other = seriesById(id);
  if (!other && searches.value > 0) return [];
  if (!other) {
    return namesakesOf(id).some((one) => one.id !== state.id)
      ? [`${role}: the open file of its name is not the one that the session was saved with`]
      : [`${role}: its files are not open; drop them here`];
  }
  const patients = new Set([other.patient.id, state.series.value?.patient.id].filter(Boolean));
  return [
    ...(patients.size > 1 ? ["it has another patient's ID"] : []),
    ...other.warnings,
    ...(error === undefined ? [] : [redacted(error, "it could not be read.")]),
  ].map((warning) => `${role}: ${warning}`);
}

function warningsOf(state: SeriesState): string[] {
  const { labels, region } = state.settings.value;
  const list = labelListOf(state).value;
  const frames = usedSlots.value.flatMap((slot) => streamOf(slot).shown.value ?? []);
  const reports = frames.filter(({ pane }) => pane.state === state).map(({ report }) => report);
  return [
    ...identityWarnings(state),
    ...(state.series.value?.warnings ?? []),
    ...(labels ? overlayWarnings(state, "Label map", labels.series, list?.error) : []),
    ...fusedLayersOf(state).value.flatMap(({ settings, error }) =>
      overlayWarnings(state, "Fused volume", settings.series, error),
    ),
    ...(region && state.series.value && !seriesById(region.series)
      ? overlayWarnings(state, "The region's source", region.series, undefined)
      : []),
    ...(list?.result?.looks_like_scan
      ? ["the label map has the values of a scan, and not of labels; choose it as a fused volume instead"]
      : list?.result?.has_fractions
        ? ["only whole numbers are labels, and this label map has others"]
        : []),
    ...reports.flatMap(({ warnings }) => warnings),
  ]
    .map(capitalized)
    .concat(
      reports.flatMap(({ file_warnings }) =>
        file_warnings.map((one) => redacted(one, "A file was not read as it is.")),
      ),
    );
}

const joined = computed(() => {
  // A straightened view shares the warnings of its scan.
  const scans = new Set(shownStates.value.map(({ id }) => scanIdOf(id)));
  const patients = new Set([...scans].map((id) => seriesById(id)?.patient.id).filter(Boolean));
  const all = [
    ...(keepingError.value === null
      ? []
      : [`Your work is not being kept, so save a session. ${redacted(capitalized(keepingError.value), "")}`]),
    ...(patients.size > 1 ? ["The panes show series with different patient IDs"] : []),
    ...shownStates.value.flatMap((state) =>
      warningsOf(state).map((one) => (scans.size > 1 ? `${distinctTitle(scanIdOf(state.id))}: ${one}` : one)),
    ),
  ];
  return [...new Set(all)].join("\n");
});

export const warnings = computed(() => joined.value.split("\n").filter(Boolean));
