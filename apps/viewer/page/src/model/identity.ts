// Finds the open series that a session's ids stand for.
//
// An id is a hash of a UID or a file's name, and for most files a second hash of their contents. The same voxels can
// have another id: a Zarr store's changes with its URL or its zip archive, and a session of format 1 or 2 has no second
// hash. Such a session numbers the series of one name as "-1", "-2".
import { effect, signal } from "@preact/signals";
import { request } from "../server/connection";
import { allSeries, seriesById } from "../server/library";
import type { Series } from "../server/protocol";
import { shownStates, type SeriesState } from "./series_state";
import { renameScan, scansIn } from "./views";
import { scanIdOf, viewOf, workspace } from "./workspace";

/** How many searches are under way. They may have to load a scan. */
export const searches = signal(0);

const nameHashOf = (id: string): string => id.split("-")[0];
const saysNothingOfContents = (id: string): boolean => /^[^-]*(-\d{1,4})?$/.test(id);

/** The open series that have the name and size of this one. */
export const namesakesOf = (id: string): Series[] =>
  allSeries.value.filter((one) => [nameHashOf(one.id), one.former_id].includes(nameHashOf(id)));

/** Undefined where the voxels are not those of the file. */
export const checksumOf = ({ isReady, settings, series, details, curve }: SeriesState): string | undefined =>
  isReady.value && !settings.value.suv && !curve.value && series.value?.live_version === null
    ? details.value.checksum
    : undefined;

// A view records a checksum of its voxels and geometry, by which a session knows its scan under any id.
effect(() => {
  for (const state of shownStates.value) {
    const checksum = checksumOf(state);
    if (checksum !== undefined && state.view.value.checksum === undefined)
      state.changeView({ checksum, spacing_mm: state.series.value?.given_spacing_mm });
  }
});

/** Whether the session's scan is missing, though one of its name is open. */
export const hasOnlyNamesakes = (state: SeriesState): boolean =>
  !state.series.value && searches.value === 0 && namesakesOf(scanIdOf(state.id)).length > 0;

async function withSameVoxels(id: string, checksum: string): Promise<string | undefined> {
  for (const { id: candidate } of namesakesOf(id)) {
    // A series that cannot be read is no match, and shows its error when it is chosen.
    const reply = await request("describe", { series: { id: candidate, frame: 0, suv: false } }).catch(() => undefined);
    if (reply?.result?.checksum === checksum) return candidate;
  }
  return undefined;
}

/** Gives a session's work to the open scan of the same name, though its voxels differ. A warning stays. */
export function takeNamesake(id: string): void {
  renameScan(scanIdOf(id), namesakesOf(scanIdOf(id))[0].id);
}

/** The id that each id of a session was found to be. */
const found = new Map<string, string>();

/**
 * Gives each id that is not open to the series that it stands for, if that is open. `named` has the series that the
 * command line names for some ids. Returns whether that replaced any of the tab's work.
 */
export async function matchSeries(named: ReadonlyMap<string, string> = new Map()): Promise<boolean> {
  const missing = (): string[] => scansIn(workspace.value).filter((id) => !seriesById(id));
  let replacesWork = false;
  function take(id: string, match: string | undefined): void {
    if (match === undefined) return;
    found.set(id, match);
    replacesWork = renameScan(id, match) || replacesWork;
  }
  searches.value++;
  try {
    for (const id of missing()) {
      const { checksum } = viewOf(id);
      if (checksum !== undefined) take(id, await withSameVoxels(id, checksum));
    }
    // A session of format 1 or 2 knows an overlay only by its name, so match it if only one open file can be meant.
    for (const id of missing().filter((one) => saysNothingOfContents(one) && viewOf(one).checksum === undefined)) {
      const namesakes = namesakesOf(id).map((one) => one.id);
      const free = namesakes.filter((one) => ![...found].some(([other, match]) => other !== id && match === one));
      const isFirst = !missing().includes(nameHashOf(id)) || id === nameHashOf(id);
      take(id, namesakes.find((one) => one === named.get(id)) ?? (free.length === 1 && isFirst ? free[0] : undefined));
    }
  } finally {
    searches.value--;
  }
  return replacesWork;
}
