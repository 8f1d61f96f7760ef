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
    launchOptions: chromiumOptions(),
    viewport: { width: 1280, height: 800 },
    screenshot: "only-on-failure",
    actionTimeout: 30_000,
  },
});
