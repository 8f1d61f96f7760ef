// Keeps work on the server's disk as it is made, and offers what other tabs and earlier runs have left there.
import { computed, effect, signal } from "@preact/signals";
import { connectionState, messageOf, request, token } from "../server/connection";
import { seriesById } from "../server/library";
import type { KeptWork } from "../server/protocol";
import { liveQuery } from "../server/query";
import { failure, showNote } from "./notices";
import type { View } from "./schema";
import { FORMAT, FORMAT_VERSION, readWorkspace } from "./session_format";
import { addViews, describeWork, workIn, type Views } from "./views";
import { randomName, scanIdOf, seriesId, viewOf, workspace } from "./workspace";

const DELAY_MS = 250;
const TAB_KEY = `lamina-tab-${token}`;

// The name is in the storage only while the page reloads, so that a duplicated tab gets its own.
const tab = sessionStorage.getItem(TAB_KEY) ?? randomName();
sessionStorage.removeItem(TAB_KEY);

/** The views of a scan and of its straightened views. */
const viewsOf = (scan: string): Views =>
  Object.fromEntries(Object.entries(workspace.value.views).filter(([id]) => scanIdOf(id) === scan));

/** Equal for equal work, and empty for none. */
function fingerprintOf(views: Views): string {
  const all = Object.values(views)
    .map(workIn)
    .filter((work) => Object.keys(work).length > 0);
  return all.length > 0 ? JSON.stringify(all) : "";
}

/**
 * For each scan, the copy of its work that exists outside this tab. Another tab can discard a copy on the server, and
 * its fingerprint is null while that may have happened.
 */
const copies = new Map<string, { fingerprint: string | null; isOnServer: boolean }>();
export const keepingError = signal<string | null>(null);

const openScans = (): string[] => [...new Set(Object.keys(workspace.value.views).map(scanIdOf))].filter(seriesById);
const unsavedScans = (): string[] =>
  openScans().filter((scan) => fingerprintOf(viewsOf(scan)) !== (copies.get(scan) ?? { fingerprint: "" }).fingerprint);

/** The fingerprint of the work on each scan in the workspace. */
export const fingerprints = (): string[] =>
  Object.keys(workspace.value.views).map((id) => fingerprintOf(viewsOf(scanIdOf(id))));

/** Work that has just come from a session, with these fingerprints, needs no second copy until it changes. */
export function noteWorkIsInFile(fromFile: string[]): void {
  for (const scan of openScans()) {
    const fingerprint = fingerprintOf(viewsOf(scan));
    if (fromFile.includes(fingerprint)) copies.set(scan, { isOnServer: false, ...copies.get(scan), fingerprint });
  }
}

// A tab that discards another tab's work posts that tab's name here. If that tab is still open, it keeps its work anew.
const removals = new BroadcastChannel("lamina-kept-work");

async function keep(scan: string): Promise<void> {
  const views = viewsOf(scan);
  const fingerprint = fingerprintOf(views);
  const kept = { ...workspace.value, series: scan, layout: null, removed: [], views };
  const text = fingerprint && JSON.stringify({ format: FORMAT, format_version: FORMAT_VERSION, workspace: kept });
  await request("keep_work", { series: scan, tab, text: text || null });
  copies.set(scan, { fingerprint, isOnServer: text !== "" });
}

let lastWrite = Promise.resolve();

/** One write follows another, so that an older text never lands on a newer one. */
function keepAll(): Promise<void> {
  lastWrite = lastWrite.then(async () => {
    // One scan's work may be too large, which must not stop the others' from being kept.
    const errors: string[] = [];
    for (const scan of unsavedScans()) await keep(scan).catch((error: unknown) => errors.push(messageOf(error)));
    keepingError.value = errors.at(0) ?? null;
  });
  return lastWrite;
}

function rewriteCopies(): void {
  for (const copy of copies.values()) if (copy.isOnServer) copy.fingerprint = null;
  void keepAll();
}

export function startKeeping(): void {
  // A window or a camera that changes without a pause must not put off the write.
  let timer: number | undefined;
  effect(() => {
    void workspace.value;
    timer ??= window.setTimeout(() => {
      timer = undefined;
      if (connectionState.value === "open") void keepAll();
    }, DELAY_MS);
  });
  effect(() => void (connectionState.value === "open" && queueMicrotask(() => void keepAll())));
  removals.onmessage = ({ data }) => data === tab && rewriteCopies();
  // A tab of another server has another origin, so its message does not arrive here.
  addEventListener("focus", () => connectionState.value === "open" && rewriteCopies());
  addEventListener("pagehide", () => sessionStorage.setItem(TAB_KEY, tab));
  addEventListener("beforeunload", (event) => {
    if (unsavedScans().length === 0) return;
    void keepAll();
    event.preventDefault();
  });
}

export interface Offer {
  scan: string;
  kept: KeptWork;
  views: Views;
  description: string;
}

const scan = computed(() => scanIdOf(seriesId.value));
const { reply } = liveQuery("kept_work", () => (seriesById(scan.value) ? { series: scan.value } : null));
/** The scan and the tab of each offer that has had its answer. */
const answered = signal<string[]>([]);
const keyOf = (offer: Offer): string => `${offer.scan} ${offer.kept.tab}`;

const offers = computed((): Offer[] => {
  const { params, result = [] } = reply.value ?? {};
  if (params?.series !== scan.value) return [];
  return result.flatMap((kept) => {
    try {
      const { views } = readWorkspace(kept.text);
      return kept.tab === tab ? [] : [{ scan: params.series, kept, views, description: describeWork(views) }];
    } catch {
      // A later release may have written it, so it stays on the disk for that release.
      return [];
    }
  });
});

/** Leaves the work on the disk, to be offered to the next tab. */
export function postpone(one: Offer): void {
  answered.value = [...answered.value, keyOf(one)];
}

const unanswered = computed(() => offers.value.filter((one) => !answered.value.includes(keyOf(one))));
/** The newest work on the current scan that this tab does not have. */
export const offer = computed(() => unanswered.value.at(0));

// Work that the tab has had, as from a session, is not offered when the tab goes on from it.
effect(() => {
  const known = unanswered.value.find((one) => fingerprintOf(one.views) === fingerprintOf(viewsOf(one.scan)));
  if (known) postpone(known);
});

/** Unlike a session, kept work takes nothing away: the tab's overlays stay, and so does work that only it has. */
function besideOwn(views: Views): Views {
  const entries = Object.entries(views).map(([id, view]): [string, View] => {
    const { labels, fused, more_fused } = viewOf(id).settings;
    const work = {
      ...workIn({ ...viewOf(id), settings: { ...viewOf(id).settings, measurements: [] } }),
      ...workIn(view),
    };
    const overlays = { ...(labels && { labels }), ...(fused && { fused, more_fused: more_fused ?? [] }) };
    return [
      id,
      {
        ...view,
        settings: { ...view.settings, ...work, ...(work.transfer_function && { preset: null }), ...overlays },
      },
    ];
  });
  return Object.fromEntries(entries);
}

async function answer(one: Offer, failed: string, first?: () => Promise<void>): Promise<void> {
  try {
    postpone(one);
    await first?.();
    await request("keep_work", { series: one.scan, tab: one.kept.tab, text: null });
    removals.postMessage(one.kept.tab);
  } catch (error) {
    failure.value = { what: failed, why: messageOf(error) };
  }
}

export const discard = (one: Offer): Promise<void> => answer(one, "The work was not discarded.");

/** The old copy goes only when this tab's own is on the disk. */
export const restore = (one: Offer): Promise<void> =>
  answer(one, "The work was not restored and kept.", async () => {
    if (addViews(besideOwn(one.views))) showNote("That replaced some of this tab's work. Undo brings it back.", true);
    await keepAll();
    if (keepingError.value !== null) throw new Error(keepingError.value);
  });
