// Tests the viewer in a notebook's cell, with a browser that can reach only Jupyter's port.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium, expect, test as base } from "@playwright/test";
import { chromiumOptions } from "./driver";
import { BASE_URL, HOST, startJupyter } from "./jupyter_server";
import { scan } from "./scans";
import { Viewer, placeOf } from "./viewer";

const SHOW = `
import numpy as np, lamina
volume = np.zeros((3, 97, 97), np.int16)
volume[:, :, :40] = 50
lamina.view(volume)`;

const test = base.extend({
  jupyter: [
    // eslint-disable-next-line no-empty-pattern
    async ({}, use) => {
      const folder = mkdtempSync(join(tmpdir(), "lamina-jupyter-"));
      const jupyter = await startJupyter(folder);
      await use(jupyter);
      await jupyter.stop();
      rmSync(folder, { recursive: true });
      expect(jupyter.log()).not.toMatch(/lamina_jupyter\.py", line/);
    },
    { scope: "worker", timeout: 180_000 },
  ],
  page: async ({ jupyter }, use) => {
    const rules = `MAP ${HOST}:${jupyter.port} 127.0.0.1:${jupyter.port}, MAP * ~NOTFOUND`;
    const args = ["--disable-gpu", "--disable-quic", "--no-proxy-server", `--host-resolver-rules=${rules}`];
    const browser = await chromium.launch({ ...chromiumOptions(), args });
    const context = await browser.newContext({ ignoreHTTPSErrors: true, viewport: { width: 1440, height: 1100 } });
    await use(await context.newPage());
    await browser.close();
  },
});

async function openNotebook(page, url) {
  await page.goto(url);
  await expect(page.getByText(/Python 3.* \| Idle/)).toBeVisible({ timeout: 120_000 });
}

const cell = (page, index) => page.locator(".jp-CodeCell").nth(index);

async function runCell(page, index) {
  await cell(page, index).locator(".jp-InputPrompt").click();
  await page.keyboard.press("Control+Enter");
}

async function viewerIn(page, index) {
  const frame = await (await cell(page, index).locator("iframe").elementHandle({ timeout: 90_000 })).contentFrame();
  await frame.waitForURL(/token=/);
  return new Viewer(frame);
}

/** The status of a request from outside a browser. */
function status(jupyter, path, headers, method = "GET") {
  const options = { host: "127.0.0.1", port: jupyter.port, servername: HOST, ca: readFileSync(jupyter.certificate) };
  return new Promise((resolve, reject) => {
    const call = request({
      ...options,
      path,
      method,
      agent: false,
      headers: { host: `${HOST}:${jupyter.port}`, ...headers },
    });
    call.on("response", (response) => resolve(response.resume().statusCode));
    call.on("upgrade", (response, socket) => (socket.destroy(), resolve(response.statusCode)));
    call.on("error", reject).end();
  });
}

test("a cell shows the viewer, which follows the array and takes dropped files", async ({ jupyter, page }) => {
  const busy = `
import time
shown = _
volume[:, :, 60:] = 120
shown.mark_changed()
time.sleep(3600)`;
  await openNotebook(page, jupyter.notebook("follow", [SHOW, "volume[:, :, 60:] = 200", busy]));
  await runCell(page, 0);
  const viewer = await viewerIn(page, 0);
  const greys = async () => {
    const picture = await viewer.picture("axial");
    return [-30, 30].map((x) => picture.at(...placeOf(picture, x, 0))[0]);
  };
  await viewer.setWindow(255, 127.5);
  await expect.poll(greys).toEqual([50, 0]);
  await expect(page.locator("iframe")).toHaveCount(1);

  await runCell(page, 1);
  await expect.poll(greys).toEqual([50, 200]);
  await test.step("also while the kernel is busy", async () => {
    await runCell(page, 2);
    await expect.poll(greys).toEqual([50, 120]);
    await expect(cell(page, 2).locator(".jp-InputPrompt")).toContainText("*");
  });
  await cell(page, 0).scrollIntoViewIfNeeded();
  await page.screenshot({ path: test.info().outputPath("notebook.png") });

  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), viewer.menu("Open", "Files")]);
  await chooser.setFiles(scan("balls.nrrd"));
  await expect(viewer.caption("axial")).toContainText("/ 97");
  await viewer.setWindow(4000, 0);
  // 1000 HU is three quarters of the window.
  await expect.poll(async () => (await viewer.picture("axial")).middle).toEqual([191, 191, 191, 255]);
});

test("each request needs Jupyter's login, the viewer's token and Jupyter's origin", async ({ jupyter, page }) => {
  const withoutProxy = `
import os
del os.environ["LAMINA_JUPYTER_URL"]
viewer = lamina.view(volume)`;
  await openNotebook(page, jupyter.notebook("guards", [SHOW, withoutProxy]));
  await runCell(page, 0);
  const url = (await viewerIn(page, 0)).page.url();
  const { search } = new URL(url);
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");

  await test.step("a kernel whose server has no proxy says what to do", async () => {
    await runCell(page, 1);
    await expect(cell(page, 1)).toContainText("install Lamina where Jupyter's server runs");
  });
  const direct = await cell(page, 1).getByRole("link", { name: "Open the viewer" }).getAttribute("href");
  const other = await page.context().newPage();
  await expect(other.goto(direct)).rejects.toThrow("ERR_NAME_NOT_RESOLVED");

  const upgrade = {
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "bGFtaW5hIHRlc3RzIGtleQ==",
  };
  for (const [path, own, method, good] of [
    ["?", {}, "GET", 200],
    ["viewer.js?", {}, "GET", 200],
    ["socket?", upgrade, "GET", 101],
    ["upload?drop=1&name=a&", { "content-length": "0" }, "PUT", 200],
  ]) {
    const ask = (headers, query = search.slice(1)) =>
      status(jupyter, `${BASE_URL}lamina/${path}${query}`, { ...own, ...headers }, method);
    expect(await ask({ cookie, origin: jupyter.origin }), path).toBe(good);
    for (const login of [{}, { authorization: `token ${search.slice(7)}` }]) expect(await ask(login), path).toBe(403);
    for (const query of [
      "",
      "token=",
      `${search.slice(1)}a`,
      `token=${jupyter.token}`,
      new URL(direct).search.slice(1),
    ])
      expect(await ask({ cookie }, query), path + query).toBe(403);
    for (const origin of ["https://other.test", "null", `https://${HOST}`, jupyter.origin.replace("https", "http")])
      expect(await ask({ cookie, origin }), path + origin).toBe(403);
    expect(await ask({ cookie, "sec-fetch-site": "same-site" }), path).toBe(403);
    expect(await ask({ cookie, host: "other.test", origin: "https://other.test" }), path).toBe(403);
  }

  await test.step("another site cannot frame it, even one that shares Jupyter's cookies", async () => {
    const foreign = await page.context().newPage();
    const body = `<iframe src="${url}"></iframe>`;
    await foreign.route(`https://${HOST}/`, (route) => route.fulfill({ contentType: "text/html", body }));
    await foreign.goto(`https://${HOST}/`);
    expect(foreign.frames().map((frame) => frame.url())).toEqual([`https://${HOST}/`, "chrome-error://chromewebdata/"]);
    const headers = await (await foreign.goto(url)).allHeaders();
    expect(headers["content-security-policy"]).toMatch(
      /^default-src 'none'; script-src 'self'.*frame-ancestors 'self'$/,
    );
  });

  await test.step("running the cell again ends its old viewer", async () => {
    await runCell(page, 0);
    await expect.poll(() => status(jupyter, `${BASE_URL}lamina/${search}`, { cookie })).toBe(403);
  });
  expect(jupyter.log()).not.toContain(search.slice(7));
});
