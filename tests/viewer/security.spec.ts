// Tests access control, the confinement of dropped files, and bad requests.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { expect } from "@playwright/test";
import { LAMINA, serve, view } from "./driver";
import { scan } from "./scans";
import { Viewer, test } from "./viewer";

const UPGRADE = {
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "bGFtaW5hIHRlc3RzIGtleQ==",
};

/** "TOKEN" in the path stands for the server's. */
function httpRequest(server, path, headers = {}, method = "GET", body = undefined) {
  const { hostname, port, searchParams } = new URL(server.url);
  return new Promise((resolve, reject) => {
    const call = request({
      hostname,
      port,
      method,
      headers,
      agent: false,
      path: path.replace("TOKEN", searchParams.get("token")),
    });
    call.on("response", (response) => resolve(response.resume()));
    call.on("upgrade", (response, socket) => (socket.destroy(), resolve(response)));
    call.on("error", reject).end(body);
  });
}

const status = async (...args) => (await httpRequest(...args)).statusCode;

/** Sends each message on a new WebSocket from the page. Returns each reply's error, or "ok", or "closed". */
function sendMessages(page, messages) {
  return page.evaluate(async (all) => {
    const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
    socket.binaryType = "arraybuffer";
    await new Promise((resolve) => (socket.onopen = resolve));
    const answers = [];
    for (const message of all) {
      socket.send(
        typeof message === "number"
          ? " ".repeat(message)
          : typeof message === "string"
            ? message
            : JSON.stringify({ id: answers.length, ...message }),
      );
      const { data } = await new Promise((resolve) => (socket.onmessage = socket.onclose = resolve));
      answers.push(
        data
          ? (JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, new DataView(data).getUint32(0, true))))
              .error ?? "ok")
          : "closed",
      );
    }
    return answers;
  }, messages);
}

test("every request needs the token, this host and this origin", async ({ start }) => {
  const [server, other] = [await start([scan("time.nrrd")]), await start([scan("time.nrrd")])];
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
  const { origin, port } = new URL(server.url);
  for (const [path, headers, method, good] of [
    ["/?", {}, "GET", 200],
    ["/viewer.js?", {}, "GET", 200],
    ["/viewer.css?", {}, "GET", 200],
    ["/socket?", UPGRADE, "GET", 101],
    ["/upload?drop=1&name=a&", { "content-length": "0" }, "PUT", 200],
  ]) {
    for (const query of ["", "token=", "token=TOKENa", "xtoken=TOKEN", new URL(other.url).search.slice(1)]) {
      expect(await status(server, path + query, headers, method), path + query).toBe(403);
    }
    for (const wrong of [
      { origin: "http://example.invalid" },
      { origin: "null" },
      { origin: new URL(other.url).origin },
      { host: `example.invalid:${port}` },
      { host: `127.0.0.1.example.invalid:${port}`, origin: `http://127.0.0.1.example.invalid:${port}` },
      { host: `192.0.2.1:${port}` },
    ]) {
      expect(await status(server, `${path}token=TOKEN`, { ...headers, ...wrong }, method), JSON.stringify(wrong)).toBe(
        403,
      );
    }
    expect(await status(server, `${path}token=TOKEN`, { ...headers, origin }, method)).toBe(good);
  }
  const { headers } = await httpRequest(server, "/?token=TOKEN", { host: "localhost:1234" });
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
});

test("no other path is served, and dropped files stay in their folder until the end", async ({ start, page }) => {
  const folder = test.info().outputPath("tmp");
  mkdirSync(folder, { recursive: true });
  const server = await start([scan("time.nrrd")], { TMPDIR: folder });
  for (const path of [
    scan("time.nrrd"),
    "/time.nrrd",
    "/../time.nrrd",
    "/%2e%2e/time.nrrd",
    "//viewer.js",
    "/socket",
  ]) {
    expect(await status(server, `${path}?token=TOKEN`), path).toBe(404);
  }
  expect(await status(server, "/?token=TOKEN", {}, "POST", "a")).toBe(405);
  expect(await status(server, "/?token=TOKEN", { long: "a".repeat(20_000) })).toBe(431);
  const put = (drop, name, headers = {}, body = "a") =>
    status(server, `/upload?token=TOKEN&drop=${drop}&name=${encodeURIComponent(name)}`, headers, "PUT", body);
  for (const name of ["", "../out", "a/../../out", `${folder}/out`, "a\0b", "a/"])
    expect(await put(1, name), name).toBe(400);
  expect(await put("..", "out")).toBe(400);
  expect(await put(1, "huge", { "content-length": String(2 ** 40) })).toBe(400);
  expect(await put(1, "chunks", { "transfer-encoding": "chunked" })).toBe(411);
  expect([await put(1, "a/b"), await put(1, "a/b")]).toEqual([200, 400]);

  const viewer = await new Viewer(page).visit(server.url);
  const header = test.info().outputPath("header.mhd");
  writeFileSync(
    header,
    `NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\nHeaderSize = -1\nElementDataFile = ${scan("balls.nrrd")}\n`,
  );
  await viewer.drop(header);
  await expect(page.getByRole("alert")).toContainText("from outside the opened folder");
  expect(readdirSync(folder)).toHaveLength(1);
  expect(await server.stop()).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});

for (const signal of ["SIGQUIT", "SIGBUS", "SIGSEGV", "SIGKILL"]) {
  test(`dropped files are removed after ${signal}`, async () => {
    const folder = test.info().outputPath("tmp");
    mkdirSync(folder, { recursive: true });
    const server = await view([scan("time.nrrd")], { TMPDIR: folder });
    try {
      expect(await status(server, "/upload?token=TOKEN&drop=1&name=scan", {}, "PUT", "a")).toBe(200);
      expect(readdirSync(folder)).toHaveLength(1);
    } finally {
      server.process.kill(signal);
    }
    await expect.poll(() => readdirSync(folder)).toEqual([]);
  });
}

test("Cancel ends an ffmpeg that hangs", async ({ start, page }) => {
  const folder = test.info().outputPath("bin");
  mkdirSync(folder, { recursive: true });
  // The shell changes its signal mask when it starts a program, so it first saves the mask with built-in commands.
  const script = `#!/bin/sh
while read -r line; do echo "$line"; done < /proc/$$/status > "$0.status"
trap '' INT TERM
echo $$ > "$0.part"
mv "$0.part" "$0.pid"
exec sleep 1000
`;
  writeFileSync(`${folder}/ffmpeg`, script, { mode: 0o700 });
  const server = await start([scan("time.nrrd")], { PATH: `${folder}:${process.env.PATH}` });
  const viewer = await new Viewer(page).visit(server.url);
  await viewer.menu("Save", "Turntable");
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await expect.poll(() => existsSync(`${folder}/ffmpeg.pid`)).toBe(true);
  const ffmpeg = `/proc/${Number(readFileSync(`${folder}/ffmpeg.pid`, "utf8"))}`;
  expect(readFileSync(`${folder}/ffmpeg.status`, "utf8")).toMatch(/^SigBlk:\s0+$/m);
  await viewer.button("Cancel").click();
  await expect.poll(() => existsSync(ffmpeg)).toBe(false);
});

test("a wrong or oversized request gets its cause, and the next one works", async ({ open, page }) => {
  const viewer = await open(scan("time.nrrd"));
  const { content } = JSON.parse((await viewer.saveSession()).bytes).panes["3d"];
  const frame = (scene, more = {}) => ({ type: "frame", content: { ...content, ...more }, scene });
  const cases = [
    ["{", "not valid JSON"],
    ["[".repeat(50_000) + "]".repeat(50_000), "nested"],
    [{ type: "read" }, "no request"],
    [{ type: "describe", series: { id: scan("balls.nrrd") } }, "there is no series"],
    [{ type: "describe", series: { ...content.volume, frame: 4 } }, "there is no frame 4"],
    [{ type: "open_drop", drop: "..", name: "" }, "hexadecimal"],
    [frame({ size: [8193, 1] }), "past the limit"],
    [frame({ size: [1e9, 1] }), "size"],
    [frame({}, { lassos: [{ outline_mm: [], direction: [0, 1, 0] }] }), "from 3 to"],
    [{ ...frame({ size: [16384, 16384] }), type: "figure" }, "past the limit"],
    [{ ...frame({}), type: "movie", frames: 1e6 }, "frames must be"],
    [frame({ size: [8, 8] }), "ok"],
    [9 << 20, "closed"],
  ];
  expect(
    await sendMessages(
      page,
      cases.map(([message]) => message),
    ),
  ).toEqual(cases.map(([, words]) => expect.stringContaining(words)));
  await viewer.press("axial", ".");
  await expect(viewer.pane("axial")).toContainText("Frame 2");
});

test("the command opens a browser, takes the port that it is given, and names what is wrong", async ({ start }) => {
  const folder = test.info().outputPath("bin");
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/xdg-open`, `#!/bin/sh\necho "$1" > "$0.part" && mv "$0.part" "$0.address"\n`);
  chmodSync(`${folder}/xdg-open`, 0o755);
  const env = { PATH: `${folder}:${process.env.PATH}`, BROWSER: "any" };
  const server = await start([], {}, () => serve(LAMINA, ["view", scan("time.nrrd")], env));
  await expect.poll(() => existsSync(`${folder}/xdg-open.address`)).toBe(true);
  expect(readFileSync(`${folder}/xdg-open.address`, "utf8")).toBe(`${server.url}\n`);

  const { port } = new URL(server.url);
  for (const [args, code, cause] of [
    [[scan("time.nrrd"), "--port", port], 1, `cannot listen on port ${port}`],
    [[scan("time.nrrd"), "--address", "here"], 1, "not an IP address"],
    [[scan("nothing")], 1, "does not exist"],
    [["--port", "70000"], 2, "--port"],
  ]) {
    const { status, stdout, stderr } = spawnSync(LAMINA, ["view", "--no-open", ...args], {
      encoding: "utf8",
      timeout: 20_000,
    });
    expect([status, stdout, stderr]).toEqual([code, "", expect.stringContaining(cause)]);
  }
  await server.stop();
  expect(new URL((await start([scan("time.nrrd"), "--port", port])).url).port).toBe(port);
});
