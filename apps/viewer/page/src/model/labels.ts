// The table of labels: their styles, volumes and means, and their export.
import { computed } from "@preact/signals";
import { jobRequest } from "../server/connection";
import { throttledVersions } from "../server/library";
import type { Content, LabelMeasures } from "../server/protocol";
import { liveQuery } from "../server/query";
import { download, runJob } from "./notices";
import { labelListOf } from "./overlays";
import { voxelsOf } from "./scenes";
import type { Color, LabelStyle } from "./schema";
import { current } from "./series_state";
import { details, edit, isReady, settings } from "./state";
import { panel } from "./workspace";

export interface LabelRow {
  name: string;
  style: LabelStyle;
  color: Color;
  /** Undefined until they have been measured. */
  measures: LabelMeasures | undefined;
}

/** A straightened view has no true volumes, and a pyramid is too large to measure while one waits. */
export const canMeasureLabels = computed(() => !current.value.curve.value && !details.value.is_pyramid);

const content = computed((): Content => ({ ...voxelsOf().value, more_fused: [], more_channels: [] }));

/** Null until the labels that are shown have been measured. */
export const { currentReply: labelStatistics } = liveQuery(
  "label_statistics",
  () =>
    panel.value === "layers" &&
    isReady.value &&
    canMeasureLabels.value &&
    labelListOf().value?.result?.looks_like_scan === false
      ? { content: content.value }
      : null,
  computed(() => {
    const { volume, labels, fused } = content.value;
    return [volume, labels, fused].reduce((sum, one) => sum + (throttledVersions.value[one?.id ?? ""] ?? 0), 0);
  }),
);

const styles = computed(() => settings.value.labels?.styles);

export const labelRows = computed((): LabelRow[] => {
  const styleOf = new Map(styles.value?.map((style) => [style.label, style]));
  const measuresOf = new Map(labelStatistics.value?.result?.labels.map((one) => [one.label, one]));
  return (labelListOf().value?.result?.labels ?? []).map(({ label, name, color }) => {
    const style = styleOf.get(label) ?? { label, color: null, opacity: 1, visible: true };
    return { name: name || `Label ${label}`, style, color: style.color ?? color, measures: measuresOf.get(label) };
  });
});

export function restyle(rows: LabelRow[], change: Partial<LabelStyle>, gesture?: string): void {
  const { labels } = settings.value;
  if (!labels) return;
  const changed = new Set(rows.map(({ style }) => style.label));
  const others = labels.styles.filter(({ label }) => !changed.has(label));
  edit({ labels: { ...labels, styles: [...others, ...rows.map(({ style }) => ({ ...style, ...change }))] } }, gesture);
}

export function exportLabelTable(): Promise<void> {
  const fields = { content: content.value, as_csv: true };
  return runJob("Measuring the labels", "The table was not saved.", async (signal, onProgress) => {
    download("labels.csv", (await jobRequest("label_statistics", fields, { signal, onProgress })).bytes, "text/csv");
  });
}

export function exportSurfaces(rows: LabelRow[]): Promise<void> {
  const fields = { content: content.value, labels: rows.map(({ style }) => style.label) };
  return runJob("Making surfaces", "The surfaces were not saved.", async (signal, onProgress) => {
    download("labels.stl", (await jobRequest("label_surfaces", fields, { signal, onProgress })).bytes, "model/stl");
  });
}
