// Long-running jobs with their progress, the last error and the last note for the user to see, and file downloads.
import { effect, signal } from "@preact/signals";
import { connectionState, messageOf } from "../server/connection";
import { capitalized } from "./format";

export interface Job {
  title: string;
  /** The fraction that is done, or null while it is unknown. */
  fraction: number | null;
  cancel: () => void;
}

/** A button in a note. */
interface NoteAction {
  label: string;
  run: () => void;
}

const NOTE_MS = 8000;

export const jobs = signal<ReadonlyMap<symbol, Job>>(new Map());
export const failure = signal<{ what: string; why: string } | null>(null);
export const note = signal<{ text: string; action?: NoteAction } | null>(null);

let noteTimer: number | undefined;

/** Tells the user of something that they may not have expected. It goes by itself, unless it `stays`. */
export function showNote(text: string, stays = false, action?: NoteAction): void {
  clearTimeout(noteTimer);
  note.value = { text, action };
  if (!stays) noteTimer = window.setTimeout(() => (note.value = null), NOTE_MS);
}

export function showWarnings(warnings: string[]): void {
  if (warnings.length > 0) showNote(`${warnings.map(capitalized).join(". ")}.`, true);
}

export type ReportProgress = (fraction: number | null, title?: string) => void;

/**
 * Runs `work` with a progress bar and a Cancel button. Any error is shown under the heading `failed`. Without a server,
 * its requests fail instead of waiting.
 */
export async function runJob(
  title: string,
  failed: string,
  work: (signal: AbortSignal, report: ReportProgress) => Promise<void>,
): Promise<void> {
  const key = Symbol();
  const control = new AbortController();
  const lost = new Error("the connection to Lamina is lost");
  const report: ReportProgress = (fraction, newTitle = title) => {
    title = newTitle;
    jobs.value = new Map(jobs.value).set(key, { title, fraction, cancel: () => control.abort() });
  };
  failure.value = null;
  report(null);
  const stopWatching = effect(() => {
    if (connectionState.value === "lost" || connectionState.value === "replaced") control.abort(lost);
  });
  try {
    await work(control.signal, report);
  } catch (error) {
    if (control.signal.reason === lost) failure.value = { what: failed, why: lost.message };
    else if (!control.signal.aborted) failure.value = { what: failed, why: messageOf(error) };
  }
  stopWatching();
  jobs.value = new Map([...jobs.value].filter(([other]) => other !== key));
}

export function download(name: string, content: BlobPart, type: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
