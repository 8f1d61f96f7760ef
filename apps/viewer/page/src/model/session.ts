// Saves and restores the workspace: in a session file, and in `sessionStorage` to survive a reload.
import { batch, effect } from "@preact/signals";
import * as v from "valibot";
import { token } from "../server/connection";
import { allSeries, seriesById } from "../server/library";
import type { InitialState } from "../server/protocol";
import { newFused, newLabels } from "./defaults";
import { download, failure } from "./notices";
import { contentOf, paneScene } from "./scenes";
import { PANES, historiesSchema, workspaceSchema, type Workspace } from "./schema";
import { histories, isReady, maximized, navigation, seriesId, settings, view, workspace } from "./state";
import { changeView, updateWorkspace } from "./state";

export const MAX_SESSION_BYTES = 4 << 20;
const FORMAT = "lamina-session";
const FORMAT_VERSION = 2;
// Another run of the server may have other files under the same names.
const STORAGE_KEY = `lamina-${token}`;

export function saveSession(): void {
  if (!isReady.value) return;
  // Defaults are written out, so that a later release's defaults cannot change the view.
  const current = { ...view.value, navigation: navigation.value, settings: settings.value };
  const views = { ...workspace.value.views, [seriesId.value]: current };
  // Format 2 adds channels and lights. A session without them stays readable by earlier releases.
  const needsFormat2 =
    allSeries.value.some(({ channels }) => channels.length > 0) ||
    Object.values(views).some((one) => one.settings.shadows === true || Boolean(one.settings.light));
  const text = JSON.stringify({
    format: FORMAT,
    format_version: needsFormat2 ? FORMAT_VERSION : 1,
    pane: maximized.value ?? "3d",
    panes: Object.fromEntries(PANES.map((pane) => [pane, { content: contentOf(pane), scene: paneScene(pane) }])),
    workspace: { ...workspace.value, views },
  });
  if (new Blob([text]).size < MAX_SESSION_BYTES) download("session.lamina.json", `${text}\n`, "application/json");
  else
    failure.value = { what: "The session was not saved.", why: "it is past the limit of 4 MiB; undo some lasso cuts" };
}

export const isSession = (text: string): boolean => text.includes(`"${FORMAT}"`);

function readWorkspace(text: string): Workspace {
  const session = JSON.parse(text.replace(/^\uFEFF/, "")) as { format_version?: unknown; workspace?: unknown } | null;
  const version = session?.format_version;
  if (typeof version === "number" && version > FORMAT_VERSION) {
    throw new Error(
      `it has format_version ${version}, and this Lamina reads up to ${FORMAT_VERSION}; use a later release`,
    );
  }
  const parsed = v.safeParse(
    v.object({ format_version: v.picklist([1, FORMAT_VERSION]), workspace: workspaceSchema }),
    session,
  );
  if (!parsed.success)
    throw new Error(`${v.getDotPath(parsed.issues[0]) ?? "its content"}: ${parsed.issues[0].message}`);
  const saved = parsed.output.workspace;
  if (parsed.output.format_version > 1) return saved;
  // Format 1 shows one frame at a time, and its defaults were those of any other scan.
  const earlier = { channels: null, mode: "composite", orthographic: false } as const;
  for (const one of Object.values(saved.views)) one.settings = { ...earlier, ...one.settings };
  return saved;
}

/** Applies a session as an undoable step. If the text is not a valid session, throws and changes nothing. */
export function restoreSession(text: string): void {
  const saved = readWorkspace(text);
  const { views, hide_patient } = workspace.value;
  const steps = { ...histories.value };
  for (const id of Object.keys(saved.views).filter((one) => Object.hasOwn(views, one))) {
    steps[id] = { past: [...(steps[id]?.past ?? []), views[id].settings], future: [] };
  }
  batch(() => {
    histories.value = steps;
    workspace.value = {
      ...saved,
      views: { ...views, ...saved.views },
      hide_patient: hide_patient || saved.hide_patient,
    };
  });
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

function applyInitialState({ volume, labels, fused, session }: InitialState["start"]): void {
  const overlays = {
    ...(labels && { labels: newLabels(labels.id) }),
    ...(fused && {
      fused: { ...newFused(fused.id, fused.suv || (seriesById(fused.id)?.has_suv ?? false)), frame: fused.frame },
    }),
  };
  batch(() => {
    updateWorkspace({
      series: volume.id,
      views: { [volume.id]: { navigation: { frame: volume.frame }, settings: { suv: volume.suv } } },
    });
    try {
      if (session !== undefined) restoreSession(session);
    } catch (error) {
      failure.value = { what: "The session was not restored.", why: (error as Error).message };
    }
    // Overlays from the command line override the session's. If both name the same series, its saved settings stay.
    const saved = view.value.settings;
    const isNew = ([role, { series }]: [string, { series: string }]): boolean =>
      saved[role as keyof typeof overlays]?.series !== series;
    changeView({ settings: { ...saved, ...Object.fromEntries(Object.entries(overlays).filter(isNew)) } });
  });
}

/** Restores the workspace after a reload, or else starts as the server says. From then on, stores every change. */
export function startWorkspace(start: InitialState["start"]): void {
  if (!restoreFromStorage()) applyInitialState(start);
  effect(() => {
    void workspace.value;
    const timer = setTimeout(saveToStorage, 500);
    return () => clearTimeout(timer);
  });
  addEventListener("pagehide", saveToStorage);
}
