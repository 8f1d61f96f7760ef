// Uploads dropped files to the server with HTTP PUT.
import { addressOf } from "./connection";

export interface NamedFile {
  /** Relative to the drop, including any dropped folders. */
  path: string;
  file: File;
}

const PARALLEL_UPLOADS = 4;

// Uses XMLHttpRequest, because fetch does not report upload progress.
function put(
  drop: string,
  { path, file }: NamedFile,
  signal: AbortSignal,
  onSent: (bytes: number) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const xhr = new XMLHttpRequest();
    const abort = (): void => xhr.abort();
    let sent = 0;
    signal.addEventListener("abort", abort);
    xhr.open("PUT", `${addressOf("upload")}&drop=${drop}&name=${encodeURIComponent(path)}`);
    xhr.upload.onprogress = ({ loaded }) => {
      onSent(loaded - sent);
      sent = loaded;
    };
    xhr.onloadend = () => {
      signal.removeEventListener("abort", abort);
      if (xhr.status === 200) resolve();
      else reject(new Error(xhr.responseText.trim() || `${path} could not be read, or sent to the server`));
    };
    xhr.send(file);
  });
}

/** Uploads the files of one drop. After a failure it starts no more, and throws when those in flight have ended. */
export async function upload(
  drop: string,
  files: NamedFile[],
  signal: AbortSignal,
  onProgress: (fraction: number) => void,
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
  const workers = Array.from({ length: PARALLEL_UPLOADS }, work);
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
