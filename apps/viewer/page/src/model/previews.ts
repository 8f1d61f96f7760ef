// Thumbnails of series and presets. They are rendered one at a time, while the panes are idle.
import { computed, effect, signal } from "@preact/signals";
import { request, type Reply } from "../server/connection";
import { allSeries, throttledVersions } from "../server/library";
import { presetSettings, presetsFor } from "./defaults";
import { PaneCamera } from "./camera";
import { defaultNavigation } from "./planes";
import { listedIds } from "./layout";
import { plainScene, voxelsOf } from "./scenes";
import { current } from "./series_state";
import { details, isReady, settings } from "./state";
import { panel, seriesId, showsSeries } from "./workspace";
import { isIdle } from "./frame_stream";

const PRESET_SIDE = 104;

/** Each thumbnail's object URL, and the version of the live stack that it shows. A failed thumbnail has no URL. */
const thumbnails = signal<ReadonlyMap<string, { url?: string; version?: number }>>(new Map());
const isDrawing = signal(false);
const suv = computed(() => settings.value.suv);
const presetKey = (name: string): string => `${seriesId.value} ${suv.value} ${name}`;

export const seriesPreview = (id: string): string | undefined => thumbnails.value.get(id)?.url;
export const presetPreview = (name: string): string | undefined => thumbnails.value.get(presetKey(name))?.url;

function drawPreset(name: string): Promise<Reply<unknown>> {
  const size: [number, number] = [PRESET_SIDE, PRESET_SIDE];
  const camera = PaneCamera.of("3d", defaultNavigation(details.value), true, size);
  const plain = { mode: "composite" as const, shadows: false, crop: null, clip: null };
  const scene = plainScene("3d", camera, size, { ...settings.value, ...presetSettings(name, details.value), ...plain });
  const content = { ...voxelsOf().value, labels: null, fused: null, more_fused: [], more_channels: [] };
  return request("frame", {
    content,
    scene: { ...scene, background: "#000000", step_mm: 3 * details.value.automatic.step_mm },
    lossless: true,
    may_reduce: true,
  });
}

const versionOf = (key: string): number | undefined => throttledVersions.value[key.split(" ")[0]];

const missing = computed(() => {
  const wanted: [string, () => Promise<Reply<unknown>>][] = [];
  if (showsSeries.value)
    wanted.push(
      ...allSeries.value
        .filter(({ id, is_contours }) => !is_contours && listedIds.value.includes(id))
        .map(({ id }): (typeof wanted)[0] => [id, () => request("thumbnail", { series: id })]),
    );
  if (isReady.value && panel.value === "look" && !settings.value.channels) {
    // Presets come after the first three series, because a CD may have a hundred series.
    wanted.splice(
      3,
      0,
      ...presetsFor(details.value).map((name): (typeof wanted)[0] => [presetKey(name), () => drawPreset(name)]),
    );
  }
  return wanted.find(([key]) => !thumbnails.value.has(key) || thumbnails.value.get(key)?.version !== versionOf(key));
});

async function draw(key: string, ask: () => Promise<Reply<unknown>>): Promise<void> {
  isDrawing.value = true;
  const [version, outdated] = [versionOf(key), thumbnails.value.get(key)?.url];
  const reply = await ask().catch(() => undefined);
  const url = reply && URL.createObjectURL(new Blob([reply.bytes], { type: "image/png" }));
  thumbnails.value = new Map(thumbnails.value).set(key, { url, version });
  if (outdated) URL.revokeObjectURL(outdated);
  isDrawing.value = false;
}

effect(() => {
  const next = missing.value;
  if (!next || isDrawing.value || !isIdle.value || current.value.query.progress.value !== null) return undefined;
  const timer = setTimeout(() => void draw(...next));
  return () => clearTimeout(timer);
});
