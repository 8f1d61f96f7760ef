// Starts `lamina view` and Chromium, for the browser tests and the viewer's benchmark.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { LaunchOptions, Page } from "@playwright/test";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.LAMINA_BUILD_DIR ?? join(ROOT, "build");
export const LAMINA = join(BUILD, "bin", "lamina");

/** Launches LAMINA_CHROMIUM, or else the Chromium on the PATH. It resolves no host but this machine. */
export function chromiumOptions(): LaunchOptions {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.LAMINA_CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("Chromium was not found; install it, or set LAMINA_CHROMIUM");
  return {
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  };
}

export interface Server {
  url: string;
  process: ChildProcess;
  /** Ends it as Ctrl-C does, and gives its exit code. */
  stop: () => Promise<number | null>;
}

/** Runs a program that prints the viewer's URL as its first line. */
export async function serve(program: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<Server> {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  let errors = "";
  child.stderr.on("data", (chunk: Buffer) => (errors += chunk.toString()));
  const closed = once(child, "close");
  const [url] = (await Promise.race([once(createInterface(child.stdout), "line"), closed])) as unknown[];
  if (typeof url !== "string") throw new Error(`${program} ended: ${errors}`);
  async function stop(): Promise<number | null> {
    child.kill("SIGINT");
    await closed;
    return child.exitCode;
  }
  return { url, process: child, stop };
}

export const view = (args: string[], env?: NodeJS.ProcessEnv): Promise<Server> =>
  serve(LAMINA, ["view", "--no-open", ...args], env);

/** Returns once every pane in sight has its lossless picture, or an error. */
export async function settled(page: Page): Promise<void> {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  await page.waitForFunction(
    () =>
      document.querySelector(".pane") &&
      !document.querySelector(".loading, .pane[aria-busy=true], .notice[role=status]") &&
      [...document.querySelectorAll(".slot:not([hidden]) .pane")].every((pane) =>
        pane.querySelector(".number, .failure"),
      ),
  );
}
