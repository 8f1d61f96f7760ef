// Commands that change which series the panes show.
import { batch, computed } from "@preact/signals";
import { allSeries, seriesById } from "../server/library";
import { newLabels } from "./defaults";
import { computedJson } from "./json";
import { PANES, PLANES, type Cell, type PaneName } from "./schema";
import { activeSlot, type Slot } from "./slots";
import { edit } from "./state";
import { cells, layout, maximized, removedSeries, scanIdOf, seriesId, updateWorkspace, workspace } from "./workspace";

const straightenedIds = computedJson(() =>
  Object.entries(workspace.value.views).flatMap(([id, view]) => (view.straightened_along ? [id] : [])),
);

/** The ids in the series list: each series that was not removed from it, followed by its straightened views. */
export const listedIds = computed(() =>
  allSeries.value
    .flatMap(({ id }) => [id, ...straightenedIds.value.filter((own) => scanIdOf(own) === id)])
    .filter((id) => !removedSeries.value.includes(id) && !removedSeries.value.includes(scanIdOf(id))),
);

/** The listed series that have voxels for a pane to show. */
export const showableIds = computed(() => listedIds.value.filter((id) => !seriesById(id)?.is_contours));

export function setCells(next: Cell[] | null, series = seriesId.value): void {
  const isShown = next?.some((cell) => cell.series === series) ?? true;
  updateWorkspace({ layout: next, series: isShown ? series : next![0].series, maximized: null });
}

/** The series to compare with: one that is shown already, or else one of the same kind. */
function partner(): string | undefined {
  const own = seriesById(scanIdOf(seriesId.value));
  const others = showableIds.value.filter((id) => id !== seriesId.value && !seriesById(id)?.is_labels);
  return (
    others.find((id) => cells.value.some(({ series }) => series === id)) ??
    others.find((id) => seriesById(id)?.modality === own?.modality) ??
    others.at(0)
  );
}

/** Shows `count` panes. They compare the current series with another, if another is open. */
export function chooseLayout(count: 1 | 2 | 4 | 6): void {
  const [first, second] = [seriesId.value, partner()];
  const of = (series: string, panes: readonly PaneName[]): Cell[] => panes.map((pane) => ({ series, pane }));
  if (count === 1) return setCells(of(first, [activeSlot.value.name.value]));
  if (second === undefined)
    return setCells(of(first, count === 2 ? ["axial", "3d"] : [...PANES, ...PLANES].slice(0, count)));
  if (count === 6) return setCells([...of(first, PLANES), ...of(second, PLANES)]);
  setCells(PLANES.slice(0, count / 2).flatMap((pane) => [first, second].map((series) => ({ series, pane }))));
}

export function changeCell(slot: Slot, change: Partial<Cell>): void {
  const cell = { ...cells.value[slot.index], ...change };
  const stillMaximized = maximized.value && cell.pane;
  batch(() => {
    setCells(cells.value.with(slot.index, cell), cell.series);
    updateWorkspace({ maximized: stillMaximized });
  });
}

/** Makes a series the current one. If no pane shows it, it takes the panes of the current series. */
export function showSeries(id: string): void {
  if (seriesById(id)?.is_contours) return showAsLabels(id);
  const isShown = layout.value?.some(({ series }) => series === id);
  const replaced = layout.value?.map((cell) => (cell.series === seriesId.value ? { ...cell, series: id } : cell));
  updateWorkspace({ series: id, layout: isShown ? layout.value : (replaced ?? null) });
}

export function showAsLabels(id: string): void {
  edit({ labels: newLabels(id) });
  updateWorkspace({ panel: "layers" });
}

/** The last series with voxels stays, so that the panes have something to show. */
export const canRemove = (id: string): boolean =>
  showableIds.value.some((other) => other !== id && scanIdOf(other) !== id);

/** Takes a series off this tab's list. Its work stays, and opening its files again brings it back. */
export function removeSeries(id: string): void {
  batch(() => {
    updateWorkspace({ removed: [...removedSeries.value, id] });
    const stillListed = (one: string): string =>
      one === id || scanIdOf(one) === id
        ? (showableIds.value.find((other) => other === scanIdOf(id)) ?? showableIds.value[0])
        : one;
    updateWorkspace({
      series: stillListed(seriesId.value),
      layout: layout.value?.map((cell) => ({ ...cell, series: stillListed(cell.series) })) ?? null,
    });
  });
}

/** Brings series back to the list, a scan with its straightened views. */
export function relist(ids: string[]): void {
  updateWorkspace({ removed: removedSeries.value.filter((id) => !ids.includes(id) && !ids.includes(scanIdOf(id))) });
}
