// Work that takes a while, and what came of it.
import { signal } from "@preact/signals";
import { messageOf } from "../server/connection";

export interface Job {
  title: string;
  /** Null while it is unknown. */
  share: number | null;
  cancel: () => void;
}

export const jobs = signal<ReadonlyMap<symbol, Job>>(new Map());
export const failure = signal<{ what: string; why: string } | null>(null);

export type Report = (share: number | null, title?: string) => void;

/** Shows `work` with a way to cancel it, and then any error under the heading `failed`. */
export async function runJob(
  title: string,
  failed: string,
  work: (signal: AbortSignal, report: Report) => Promise<void>,
): Promise<void> {
  const key = Symbol();
  const control = new AbortController();
  const report: Report = (share, newTitle = title) => {
    title = newTitle;
    jobs.value = new Map(jobs.value).set(key, { title, share, cancel: () => control.abort() });
  };
  failure.value = null;
  report(null);
  try {
    await work(control.signal, report);
  } catch (error) {
    if (!control.signal.aborted) failure.value = { what: failed, why: messageOf(error) };
  }
  jobs.value = new Map([...jobs.value].filter(([other]) => other !== key));
}

export function download(name: string, content: BlobPart, type: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
