// The series that the server offers, and the changes of those that are live.
import { computed, signal } from "@preact/signals";
import { request } from "./connection";
import type { Greeting, Input, Series } from "./protocol";

export const greeting = signal<Greeting | null>(null);
export const inputs = signal<Input[]>([]);
export const allSeries = computed(() => inputs.value.flatMap((input) => input.series));
export const seriesById = (id: string | undefined): Series | undefined => allSeries.value.find((one) => one.id === id);

/** Of each live stack that has changed, by its id. */
export const liveVersions = signal<Record<string, number | undefined>>({});
/** The same, but at most once a second unless the stack's shape has changed. */
export const calmVersions = signal<Record<string, number | undefined>>({});

async function watchLive(id: string, version: number): Promise<void> {
  let timer: number | undefined;
  const tell = (versions: typeof liveVersions): unknown => (versions.value = { ...versions.value, [id]: version });
  for (;;) {
    const { result } = await request("watch", { series: { id }, version });
    const hasNewShape = result.layout_version > version;
    version = result.version;
    if (hasNewShape) tell(calmVersions);
    tell(liveVersions);
    timer ??= window.setTimeout(() => {
      timer = undefined;
      tell(calmVersions);
    }, 1000);
  }
}

export async function refreshInputs(known = 0): Promise<void> {
  const { result } = await request("inputs", { known });
  if (result.length > inputs.value.length) inputs.value = result;
}

/** Returns once the first list is here, and goes on listening, as another tab may take a drop. */
export async function openLibrary(): Promise<Greeting> {
  const [{ result }] = await Promise.all([request("greet", {}), refreshInputs()]);
  greeting.value = result;
  for (const { id, live_version } of allSeries.value) {
    if (live_version !== null) void watchLive(id, live_version);
  }
  void (async () => {
    for (;;) await refreshInputs(inputs.value.length);
  })();
  return result;
}
