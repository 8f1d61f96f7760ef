// The tab's WebSocket. The server keeps no view state, so after a reconnection the pending requests are sent again.
import { signal } from "@preact/signals";
import type { Requests } from "./protocol";

export const token = new URLSearchParams(location.search).get("token") ?? "";
/** Relative to the page, which a proxy may serve under any path. */
export const addressOf = (route: string): string =>
  new URL(`${route}?token=${encodeURIComponent(token)}`, location.href).href;
/** "replaced" means that the server has restarted with another token, or that a notebook has closed it. */
export const connectionState = signal<"opening" | "open" | "lost" | "replaced">("opening");

export interface Reply<Result> {
  result: Result;
  bytes: Uint8Array<ArrayBuffer>;
}

export interface RequestOptions {
  /** Asks the server to stop. The request still ends only with its reply, which may be a good one. */
  signal?: AbortSignal;
  onProgress?: (fraction: number) => void;
}

interface PendingRequest extends RequestOptions {
  message: string;
  resolve: (reply: Reply<never>) => void;
  reject: (error: Error) => void;
}

interface Header {
  id: number;
  result: never;
  error?: string;
  progress?: number;
}

const MAX_REQUEST_BYTES = 8 << 20;
const requests = new Map<number, PendingRequest>();
let socket: WebSocket | undefined;
let lastId = 0;

function receive(data: ArrayBuffer): void {
  const size = new DataView(data).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, size))) as Header;
  const pending = requests.get(header.id);
  if (header.progress !== undefined) return pending?.onProgress?.(header.progress);
  requests.delete(header.id);
  if (header.error !== undefined) return pending?.reject(new Error(header.error));
  pending?.resolve({ result: header.result, bytes: new Uint8Array(data, 4 + size) });
}

function forgetAborted(): void {
  for (const [id, pending] of requests) {
    if (!pending.signal?.aborted) continue;
    requests.delete(id);
    pending.reject(new Error("the work was cancelled"));
  }
}

export function connect(failures = 0): void {
  const next = new WebSocket(addressOf("socket").replace("http", "ws"));
  next.binaryType = "arraybuffer";
  next.onmessage = (event: MessageEvent<ArrayBuffer>) => receive(event.data);
  next.onopen = () => {
    socket = next;
    failures = 0;
    for (const pending of requests.values()) next.send(pending.message);
    connectionState.value = "open";
  };
  next.onclose = () => {
    socket = undefined;
    forgetAborted();
    // The token will never be valid again.
    if (connectionState.value === "replaced") return;
    connectionState.value = "lost";
    // A WebSocket does not say why it was refused.
    fetch(addressOf("viewer.css")).then(
      ({ status }) => status === 403 && (connectionState.value = "replaced"),
      () => undefined,
    );
    setTimeout(connect, Math.min(3000, 200 * 2 ** failures), failures + 1);
  };
}

export function request<Type extends keyof Requests>(
  type: Type,
  fields: Requests[Type][0],
  options: RequestOptions = {},
): Promise<Reply<Requests[Type][1]>> {
  const id = ++lastId;
  const message = JSON.stringify({ ...fields, type, id });
  return new Promise((resolve, reject) => {
    options.signal?.throwIfAborted();
    // The server would close the connection, and the page would then resend the request for ever.
    if (message.length > 1e6 && new Blob([message]).size > MAX_REQUEST_BYTES) {
      throw new Error("the request is past the limit of 8 MiB");
    }
    requests.set(id, { ...options, message, resolve, reject });
    options.signal?.addEventListener("abort", () => {
      if (!socket) forgetAborted();
      else if (requests.has(id)) socket.send(JSON.stringify({ type: "cancel", id }));
    });
    socket?.send(message);
  });
}

/** A request that the user can cancel. It then fails, even if the server had already finished. */
export async function jobRequest<Type extends keyof Requests>(
  type: Type,
  fields: Requests[Type][0],
  options: RequestOptions & { signal: AbortSignal },
): Promise<Reply<Requests[Type][1]>> {
  const reply = await request(type, fields, options);
  options.signal.throwIfAborted();
  return reply;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
