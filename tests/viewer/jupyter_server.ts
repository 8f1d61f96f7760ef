// Starts JupyterLab as a remote one is set up: with a host name, TLS and a base URL. It listens only on loopback.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { BUILD, ROOT } from "./driver";

export const HOST = "jupyter.test";
export const BASE_URL = "/user/ada.l/";

export interface Jupyter {
  port: number;
  origin: string;
  token: string;
  certificate: string;
  /** Writes a notebook of these code cells, and gives the address that logs in and opens it. */
  notebook: (name: string, cells: string[]) => string;
  log: () => string;
  stop: () => Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Runs LAMINA_JUPYTER_LAB, or else the jupyter-lab on the PATH. It keeps all its files in `folder`. */
export async function startJupyter(folder: string): Promise<Jupyter> {
  const program = process.env.LAMINA_JUPYTER_LAB ?? "jupyter-lab";
  const [port, token, certificate] = [await freePort(), randomUUID(), join(folder, "certificate.pem")];
  const python = join(ROOT, "adapters", "python");
  const env = {
    PATH: dirname(program) + delimiter + process.env.PATH,
    LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH,
    HOME: folder,
    XDG_STATE_HOME: join(folder, "state"),
    PYTHONPATH: python,
    PYTHONDONTWRITEBYTECODE: "1",
    LAMINA_LIBRARY: join(BUILD, "bin", "liblamina.so"),
    // It has the file by which the wheel enables the extension.
    JUPYTER_CONFIG_PATH: join(python, "jupyter"),
  };
  mkdirSync(join(folder, "notebooks"), { recursive: true });
  const key = join(folder, "key.pem");
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${HOST}`.split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", certificate], { env, stdio: "pipe" });
  const config = {
    IdentityProvider: { token },
    ServerApp: {
      ip: "127.0.0.1",
      port,
      port_retries: 0,
      base_url: BASE_URL,
      certfile: certificate,
      keyfile: key,
      root_dir: join(folder, "notebooks"),
      local_hostnames: [HOST],
      allow_root: true,
      // Many sites set this, and the viewer must not follow it.
      allow_origin: "*",
      jpserver_extensions: { jupyter_lsp: false },
    },
    // These would ask the internet.
    LabApp: {
      news_url: null,
      check_for_updates_class: "jupyterlab.NeverCheckForUpdate",
      extension_manager: "readonly",
    },
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));

  const child = spawn(program, ["--no-browser", "--config", join(folder, "config.json")], { env });
  const closed = once(child, "close");
  let log = "";
  await new Promise((resolve, reject) => {
    child.stdout.resume();
    child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()).includes("Use Control-C") && resolve(null));
    closed.then(() => reject(new Error(`${program} ended: ${log}`)), reject);
  });

  const origin = `https://${HOST}:${port}`;
  function notebook(name: string, sources: string[]): string {
    const empty = { cell_type: "code", metadata: {}, outputs: [], execution_count: null };
    const cells = sources.map((source, i) => ({ ...empty, id: `cell-${i}`, source }));
    const metadata = { kernelspec: { name: "python3", display_name: "Python 3" } };
    const content = JSON.stringify({ nbformat: 4, nbformat_minor: 5, metadata, cells });
    writeFileSync(join(folder, "notebooks", `${name}.ipynb`), content);
    return `${origin}${BASE_URL}lab/workspaces/${name}/tree/${name}.ipynb?token=${token}`;
  }
  async function stop(): Promise<void> {
    child.kill("SIGTERM");
    await closed;
  }
  return { port, origin, token, certificate, notebook, log: () => log, stop };
}
