// Saves and restores the workspace: in a session file, and in `sessionStorage` to survive a reload.
import { batch, effect, untracked } from "@preact/signals";
import * as v from "valibot";
import { messageOf, token } from "../server/connection";
import { inputs, seriesById } from "../server/library";
import type { InitialState } from "../server/protocol";
import { newFused, newLabels } from "./defaults";
import { matchSeries } from "./identity";
import { fingerprints, noteWorkIsInFile } from "./kept_work";
import { download, failure, showNote } from "./notices";
import { fusedLayersOf } from "./overlays";
import { contentOf, paneScene } from "./scenes";
import { PANES, historiesSchema, workspaceSchema, type Workspace } from "./schema";
import { current, stateOf, type SeriesState } from "./series_state";
import { FORMAT, FORMAT_VERSION, MAX_SESSION_BYTES, readWorkspace } from "./session_format";
import { sizeOfPane } from "./slots";
import { addViews, scansIn, workIn } from "./views";
import { cells, histories, maximized, updateWorkspace, workspace } from "./workspace";

// Another run of the server may have other series open.
const STORAGE_KEY = `lamina-${token}`;

/** The current series, or while that cannot be shown, the last one that could. */
let lastReady: SeriesState | undefined;

function sessionText(state: SeriesState): string {
  // Defaults are written out, so that a later release's defaults cannot change a view.
  const views = Object.entries({ ...workspace.value.views, [state.id]: state.view.value }).map(([id, view]) => {
    const { isReady, navigation, settings, curve } = stateOf(id);
    // A straightened view goes on taking its settings from its scan.
    const whole = { ...view, navigation: navigation.value, ...(!curve.value && { settings: settings.value }) };
    return [id, isReady.value ? whole : view] as const;
  });
  // A fused volume that is still loading belongs to the session too.
  const layers = fusedLayersOf(state).value.filter(({ settings }) => seriesById(settings.series));
  const panes = PANES.map((name) => {
    const pane = { state, name };
    return [name, { content: contentOf(pane, layers), scene: paneScene(pane, sizeOfPane(name), layers) }] as const;
  });
  const isInLayout = cells.value.some(({ series }) => series === state.id);
  return JSON.stringify({
    format: FORMAT,
    format_version: FORMAT_VERSION,
    spacing_mm: state.series.value?.given_spacing_mm ?? null,
    pane: maximized.value ?? "3d",
    panes: Object.fromEntries(panes),
    workspace: {
      ...workspace.value,
      series: state.id,
      layout: isInLayout ? workspace.value.layout : null,
      views: Object.fromEntries(views),
    },
  });
}

export function saveSession(): void {
  const refuse = (why: string): unknown => (failure.value = { what: "The session was not saved.", why });
  const text = lastReady && sessionText(lastReady);
  if (text === undefined) refuse("no scan has been shown yet");
  else if (new Blob([text]).size >= MAX_SESSION_BYTES)
    refuse("it is past the limit of 4 MiB; undo some cuts or strokes");
  else download("session.lamina.json", `${text}\n`, "application/json");
}

const hasWork = (): boolean =>
  Object.values(workspace.value.views).some((view) => Object.keys(workIn(view)).length > 0);

/**
 * Applies a session as an undoable step, and keeps the tab's own measurements. `named` has the series that the command
 * line names for some of the session's ids.
 */
export async function restoreSession(saved: Workspace, named?: ReadonlyMap<string, string>): Promise<void> {
  const hadWork = hasWork();
  const replacesWork = batch(() => {
    const replaces = addViews(saved.views);
    const { views, hide_patient, removed } = workspace.value;
    updateWorkspace({
      ...saved,
      views,
      removed: removed.filter((id) => !scansIn(saved).includes(id)),
      hide_patient: hide_patient || saved.hide_patient,
    });
    return replaces;
  });
  const fromFile = hadWork ? [] : fingerprints();
  if ((await matchSeries(named)) || replacesWork)
    showNote(
      "The session replaced some of this tab's work, but none of its measurements. Undo brings that back.",
      true,
    );
  else if (hadWork) showNote("The session was added to this tab's work.");
  noteWorkIsInFile(fromFile);
}

function saveToStorage(): void {
  // If the storage is full, try again without the undo history.
  for (const steps of [histories.value, {}]) {
    try {
      return sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ workspace: workspace.value, histories: steps }));
    } catch {
      continue;
    }
  }
}

function restoreFromStorage(): boolean {
  try {
    const stored = v.parse(
      v.object({ workspace: workspaceSchema, histories: historiesSchema }),
      JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? ""),
    );
    histories.value = stored.histories;
    workspace.value = stored.workspace;
    return true;
  } catch {
    return false;
  }
}

/** Overlays from the command line override a session's. If both name the same series, its saved settings stay. */
function applyOverlays({ labels, fused }: InitialState["start"]): void {
  const saved = current.value.view.value.settings;
  const next = { ...saved };
  if (labels && saved.labels?.series !== labels.id) next.labels = newLabels(labels.id);
  if (fused && saved.fused?.series !== fused.id) {
    const plain = newFused(fused.id);
    next.fused = { ...plain, suv: plain.suv || fused.suv, frame: fused.frame };
  }
  current.value.changeView({ settings: next });
  const replaced = [
    saved.labels && next.labels !== saved.labels && "label map",
    saved.fused && next.fused !== saved.fused && "fused volume",
  ].filter(Boolean);
  if (replaced.length > 0)
    showNote(`The session was saved with another ${replaced.join(" and ")} than the one that is shown.`, true);
}

async function applyInitialState(start: InitialState["start"]): Promise<void> {
  const { volume, session } = start;
  updateWorkspace({
    series: volume.id,
    views: { [volume.id]: { navigation: { frame: volume.frame }, settings: { suv: volume.suv } } },
  });
  try {
    if (session !== undefined) {
      const saved = readWorkspace(session);
      const { labels, fused } = saved.views[saved.series]?.settings ?? {};
      const pairs = [
        [labels?.series, start.labels?.id],
        [fused?.series, start.fused?.id],
        [saved.series, volume.id],
      ];
      await restoreSession(saved, new Map(pairs.filter((pair): pair is [string, string] => pair.every(Boolean))));
    }
  } catch (error) {
    failure.value = { what: "The session was not restored.", why: messageOf(error) };
  }
  applyOverlays(start);
}

/** Restores the workspace after a reload, or else starts as the server says. From then on, stores every change. */
export function startWorkspace(start: InitialState["start"]): void {
  const started = restoreFromStorage() ? Promise.resolve() : applyInitialState(start);
  effect(() => {
    if (current.value.isReady.value) lastReady = current.value;
  });
  effect(() => {
    void workspace.value;
    const timer = setTimeout(saveToStorage, 500);
    return () => clearTimeout(timer);
  });
  addEventListener("pagehide", saveToStorage);
  // A session may be waiting for files that are dropped later, also in another tab.
  void started.then(() =>
    effect(() => {
      void inputs.value;
      untracked(() => matchSeries()).catch((error: unknown) => {
        failure.value = { what: "The session was not restored.", why: messageOf(error) };
      });
    }),
  );
}
