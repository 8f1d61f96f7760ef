// Reactive queries: server requests that are repeated whenever the signals that they read change.
import { computed, effect, signal, untracked, type ReadonlySignal } from "@preact/signals";
import { isSameJson } from "../model/json";
import { messageOf, request } from "./connection";
import type { Requests } from "./protocol";

export interface QueryReply<Type extends keyof Requests> {
  params: Requests[Type][0];
  result?: Requests[Type][1];
  error?: string;
}

export interface LiveQuery<Type extends keyof Requests> {
  /** The latest reply, which may be for earlier fields. Null while there is nothing to request. */
  reply: ReadonlySignal<QueryReply<Type> | null>;
  /** The latest reply if it answers the present fields, and else null. */
  currentReply: ReadonlySignal<QueryReply<Type> | null>;
  /** The fraction of the pending request that is done, or null. */
  progress: ReadonlySignal<number | null>;
}

/**
 * Sends a request whenever `getFields` or `version` changes. One is in flight at a time, and the newest wins. While it
 * `isPaused`, it sends none and keeps its last reply.
 */
export function liveQuery<Type extends keyof Requests>(
  type: Type,
  getFields: () => Requests[Type][0] | null,
  version?: ReadonlySignal<number>,
  isPaused?: ReadonlySignal<boolean>,
): LiveQuery<Type> {
  const reply = signal<QueryReply<Type> | null>(null);
  const progress = signal<number | null>(null);
  const params = computed(getFields);
  const key = computed(() => (isPaused?.value ? "paused" : JSON.stringify([params.value, version?.value])));
  let running: AbortController | undefined;

  async function pump(): Promise<void> {
    for (let asked = ""; asked !== key.value && !isPaused?.value;) {
      asked = key.value;
      const fields = params.value;
      if (fields === null) {
        reply.value = null;
        continue;
      }
      running = new AbortController();
      progress.value = 0;
      try {
        const { result } = await request(type, fields, {
          signal: running.signal,
          onProgress: (fraction) => (progress.value = fraction),
        });
        reply.value = { params: fields, result };
      } catch (error) {
        if (running.signal.aborted) asked = "";
        else reply.value = { params: fields, error: messageOf(error) };
      }
    }
    running = undefined;
    progress.value = null;
  }

  // Started later, because a query may be made while a signal that it reads is being computed.
  queueMicrotask(() =>
    effect(() => {
      void key.value;
      if (running) running.abort();
      else void untracked(pump);
    }),
  );
  const currentReply = computed(() => (isSameJson(reply.value?.params, params.value) ? reply.value : null));
  return { reply, currentReply, progress };
}
