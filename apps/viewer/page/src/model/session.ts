// The workspace in a session file, and in the tab's own storage for a reload.
import { batch, effect } from "@preact/signals";
import * as v from "valibot";
import { token } from "../server/connection";
import { seriesById } from "../server/library";
import type { Greeting } from "../server/protocol";
import { newFused, newLabels } from "./defaults";
import { download, failure } from "./notices";
import { contentOf, paneScene } from "./scenes";
import { PANES, historiesSchema, workspaceSchema, type Workspace } from "./schema";
import {
  arrange,
  changeView,
  histories,
  isReady,
  maximized,
  navigation,
  seriesId,
  settings,
  view,
  workspace,
} from "./state";

export const MOST_SESSION_BYTES = 4 << 20;
const FORMAT = "lamina-session";
const FORMAT_VERSION = 1;
// Another run of the server may have other files under the same names.
const STORAGE_KEY = `lamina-${token}`;

export function saveSession(): void {
  if (!isReady.value) return;
  // In full, so that the defaults of a later release cannot change it.
  const current = { ...view.value, navigation: navigation.value, settings: settings.value };
  const text = JSON.stringify({
    format: FORMAT,
    format_version: FORMAT_VERSION,
    pane: maximized.value ?? "3d",
    panes: Object.fromEntries(PANES.map((pane) => [pane, { content: contentOf(pane), scene: paneScene(pane) }])),
    workspace: { ...workspace.value, views: { ...workspace.value.views, [seriesId.value]: current } },
  });
  if (new Blob([text]).size < MOST_SESSION_BYTES) download("session.lamina.json", `${text}\n`, "application/json");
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
    v.object({ format_version: v.literal(FORMAT_VERSION), workspace: workspaceSchema }),
    session,
  );
  if (!parsed.success)
    throw new Error(`${v.getDotPath(parsed.issues[0]) ?? "its content"}: ${parsed.issues[0].message}`);
  return parsed.output.workspace;
}

/** Undo brings back the settings that it replaces. Throws for a text that is no valid session, and changes nothing. */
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

function store(): void {
  // The steps to undo are the first to go, if there is not room for all.
  for (const steps of [histories.value, {}]) {
    try {
      return sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ workspace: workspace.value, histories: steps }));
    } catch {
      continue;
    }
  }
}

function resume(): boolean {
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

function begin({ volume, labels, fused, session }: Greeting["start"]): void {
  const overlays = {
    ...(labels && { labels: newLabels(labels.id) }),
    ...(fused && {
      fused: { ...newFused(fused.id, fused.suv || (seriesById(fused.id)?.has_suv ?? false)), frame: fused.frame },
    }),
  };
  batch(() => {
    arrange({
      series: volume.id,
      views: { [volume.id]: { navigation: { frame: volume.frame }, settings: { suv: volume.suv } } },
    });
    try {
      if (session !== undefined) restoreSession(session);
    } catch (error) {
      failure.value = { what: "The session was not restored.", why: (error as Error).message };
    }
    // What the command line names counts for more than a session, which keeps its look for the same overlay.
    const saved = view.value.settings;
    const isNew = ([role, { series }]: [string, { series: string }]): boolean =>
      saved[role as keyof typeof overlays]?.series !== series;
    changeView({ settings: { ...saved, ...Object.fromEntries(Object.entries(overlays).filter(isNew)) } });
  });
}

/** Takes up where this tab was before a reload, or else begins as the server says; and keeps storing from then on. */
export function startWorkspace(start: Greeting["start"]): void {
  if (!resume()) begin(start);
  effect(() => {
    void workspace.value;
    const timer = setTimeout(store, 500);
    return () => clearTimeout(timer);
  });
  addEventListener("pagehide", store);
}
