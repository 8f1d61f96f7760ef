// Tests the main path in a stock Firefox, which Playwright drives through WebDriver BiDi.
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { expect, test as base } from "@playwright/test";
import { view } from "./driver";
import { BALL_RADIUS, scan } from "./scans";
import { Picture, Viewer, expectNear, numbersIn, placeOf } from "./viewer";

function findFirefox() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "firefox-esr"));
  const path = process.env.LAMINA_FIREFOX ?? onPath.find((one) => existsSync(one));
  if (!path) throw new Error("Firefox was not found; install firefox-esr, or set LAMINA_FIREFOX");
  return path;
}

/** Playwright's profile turns off updates and telemetry. Whatever else is not for loopback ends at this proxy. */
const offline = (port) => ({
  "network.proxy.type": 1,
  "network.proxy.socks": "127.0.0.1",
  "network.proxy.socks_port": port,
  "network.proxy.socks5_remote_dns": true,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
});

const test = base.extend({
  page: async ({ playwright }, use, info) => {
    const proxy = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    mkdirSync(info.outputPath("downloads"));
    const browser = await playwright._bidiFirefox.launch({
      executablePath: findFirefox(),
      env: { ...process.env, HOME: info.outputPath() },
      firefoxUserPrefs: {
        ...offline(proxy.address().port),
        "browser.download.folderList": 2,
        "browser.download.dir": info.outputPath("downloads"),
      },
    });
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    await use(page);
    // Playwright adds a style for a screenshot, which the page's policy reports.
    const ownErrors = [...errors];
    await page.screenshot({ path: info.outputPath("firefox.png") });
    await browser.close();
    proxy.close();
    expect(ownErrors).toEqual([]);
  },
  // eslint-disable-next-line no-empty-pattern
  server: async ({}, use, info) => {
    const server = await view([scan("time.nrrd")], { XDG_STATE_HOME: info.outputPath("state") });
    await use(server);
    await server.stop();
  },
});

/** Waits until Firefox has saved a whole file with this ending. */
async function downloaded(ending) {
  const folder = test.info().outputPath("downloads");
  const find = () => {
    const names = readdirSync(folder);
    const name = names.find((one) => one.endsWith(ending));
    return name && !names.some((one) => one.endsWith(".part")) && statSync(join(folder, name)).size > 0 && name;
  };
  await expect.poll(find).toBeTruthy();
  return readFileSync(join(folder, find()));
}

test("a scan is opened, windowed, scrolled, measured, rotated and saved", async ({ server, page }) => {
  const viewer = await new Viewer(page).visit(server.url);
  const inBall = (picture) =>
    picture.where(
      ([grey], x, y) => grey > 127 && Math.hypot(x - picture.width / 2, y - picture.height / 2) < picture.height / 3,
    );

  await test.step("open", async () => {
    // Playwright sees no file dialog of this Firefox, but can fill an input that is in the document.
    await page.evaluate(() => {
      HTMLInputElement.prototype.click = function () {
        document.head.append(this);
      };
    });
    await viewer.menu("Open", "Files");
    await page.locator("head > input").setInputFiles(scan("balls.nrrd"));
    await expect(viewer.caption("axial")).toContainText("49 / 97");
  });

  await test.step("window", async () => {
    await viewer.setWindow(4000, 0);
    for (const pane of ["axial", "coronal", "sagittal"]) {
      const picture = await viewer.picture(pane);
      // 1000 HU is three quarters of the window, and -1000 a quarter.
      expect(picture.middle).toEqual([191, 191, 191, 255]);
      expect(picture.at(...placeOf(picture, 0, 40))).toEqual([64, 64, 64, 255]);
    }
    const volume = await viewer.picture("3d");
    expect(volume.middle[0]).toBeGreaterThan(100);
    expect(volume.at(2, 2).slice(0, 3)).toEqual([0, 0, 0]);
  });

  await test.step("scroll", async () => {
    await viewer.hover("axial");
    for (let notch = 1; notch <= 15; notch++) {
      await page.mouse.wheel(0, 100);
      await expect(viewer.caption("axial")).toContainText(new RegExp(`(${49 - notch}|${49 + notch}) / 97`));
    }
  });

  await test.step("measure", async () => {
    const ball = inBall(await viewer.picture("axial"));
    await viewer.button("Length").click();
    await viewer.drag("axial", [ball.left, ball.y], [ball.right, ball.y]);
    const text = await viewer.pane("axial").locator(".measurement text").textContent();
    expectNear(numbersIn(text)[0], 2 * Math.sqrt(BALL_RADIUS ** 2 - 15 ** 2), 0.7);
    await page.keyboard.press("Escape");
  });

  await test.step("rotate", async () => {
    // The marker is on the patient's left, which is on the right of the screen.
    const before = await viewer.picture("3d");
    const { width, height } = before;
    expect(before.where().x).toBeGreaterThan(width / 2 + 2);
    await viewer.drag("3d", [width / 2, height / 2], [width / 2 - 200, height / 2]);
    expect((await viewer.picture("3d")).where().x).toBeLessThan(width / 2 - 2);
  });

  await test.step("save", async () => {
    await viewer.menu("Save", "Session");
    expect(JSON.parse(await downloaded(".json"))).toMatchObject({ format: "lamina-session" });
    await viewer.menu("Save", "Figure");
    const dialog = page.getByRole("dialog");
    await dialog.getByText("Axial", { exact: true }).click();
    await dialog.getByLabel("Width").fill("640");
    await dialog.getByLabel("Height").fill("480");
    await dialog.getByRole("button", { name: "Save" }).click();
    const figure = new Picture(await downloaded(".png"));
    expect([figure.width, figure.height, figure.at(320, 300)]).toEqual([640, 480, [191, 191, 191, 255]]);
  });
});
