import { defineConfig } from "@playwright/test";
import { BUILD, chromiumOptions } from "./driver";

export default defineConfig({
  outputDir: `${BUILD}/viewer-tests`,
  globalSetup: "./scans.ts",
  forbidOnly: true,
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 800 },
    screenshot: "only-on-failure",
    actionTimeout: 30_000,
  },
  // Each is a test of its own in CMakeLists.txt, as each needs another program.
  projects: [
    {
      name: "chromium",
      testIgnore: /(firefox|jupyter)\.spec/,
      use: { launchOptions: chromiumOptions() },
    },
    {
      name: "firefox",
      outputDir: `${BUILD}/viewer-tests-firefox`,
      testMatch: "firefox.spec.ts",
      use: { screenshot: "off" },
    },
    { name: "jupyter", outputDir: `${BUILD}/viewer-tests-jupyter`, testMatch: "jupyter.spec.ts" },
  ],
});
