import { token } from "./connection";

export interface NamedFile {
  /** With the folders that were dropped above it. */
  path: string;
  file: File;
}

const AT_ONCE = 4;

// Unlike fetch, this tells how far one large file has come.
function put(
  drop: string,
  { path, file }: NamedFile,
  signal: AbortSignal,
  onSent: (bytes: number) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const call = new XMLHttpRequest();
    const abort = (): void => call.abort();
    let sent = 0;
    signal.addEventListener("abort", abort);
    call.open("PUT", `/upload?token=${encodeURIComponent(token)}&drop=${drop}&name=${encodeURIComponent(path)}`);
    call.upload.onprogress = ({ loaded }) => {
      onSent(loaded - sent);
      sent = loaded;
    };
    call.onloadend = () => {
      signal.removeEventListener("abort", abort);
      if (call.status === 200) resolve();
      else reject(new Error(call.responseText.trim() || `${path} could not be read, or sent to the server`));
    };
    call.send(file);
  });
}

/** Sends the files of one drop. After a failure it begins no more, and throws when those on their way have ended. */
export async function upload(
  drop: string,
  files: NamedFile[],
  signal: AbortSignal,
  onProgress: (share: number) => void,
): Promise<void> {
  const total = files.reduce((sum, { file }) => sum + file.size, 1);
  const waiting = [...files];
  let sent = 0;
  async function work(): Promise<void> {
    try {
      for (let next = waiting.pop(); next; next = waiting.pop()) {
        await put(drop, next, signal, (bytes) => onProgress((sent += bytes) / total));
      }
    } finally {
      waiting.length = 0;
    }
  }
  const workers = Array.from({ length: AT_ONCE }, work);
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
