// The status bar (position, voxel values and timings), and the timeline of a time series.
import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { MANY_CHANNELS, channelsOf } from "../model/channels";
import { formatLength, formatNumber, lengthUnitOf, withUnit } from "../model/format";
import { lastShown, lastUploadMs } from "../model/frame_stream";
import { labelListOf, loadedLayersOf } from "../model/overlays";
import { framesPerSecond, isPlaying, togglePlaying } from "../model/playback";
import { probeResult, probedState } from "../model/probe";
import type { SeriesState } from "../model/series_state";
import { navigate } from "../model/state";
import type { Probe } from "../server/protocol";
import { throttled } from "./throttle";
import { IconButton, NumberField } from "./controls";

const position = computed(() => {
  const [details, point] = [probedState.value.details.value, probeResult.value?.position_mm];
  if (!point) return "";
  if (probedState.value.curve.value) {
    const [along, off] = [-point[2], Math.hypot(point[0], point[1])].map((mm) => formatLength(mm, details));
    return `${along} along the curve, ${off} off it`;
  }
  const [unit, mm] = lengthUnitOf(details);
  // A tenth of a voxel.
  const decimals = Math.min(9, Math.max(1, -Math.floor(Math.log10(Math.min(...details.geometry.spacing_mm) / mm / 3))));
  const parts = point.map((x, axis) =>
    details.has_orientation
      ? `${(x < 0 ? "RAI" : "LPS")[axis]} ${Math.abs(x / mm).toFixed(decimals)}`
      : `${"xyz"[axis]} ${(x / mm).toFixed(decimals)}`,
  );
  return `${parts.join("  ")} ${unit}`;
});

/** `probed` has a value for each drawn channel. The bar has no room for many, so then the brightest come first. */
function channelReadings(state: SeriesState, probed: Probe["value"][]): string[] {
  const channels = channelsOf(state);
  const readings = channels.drawn.value.flatMap((channel, i) => {
    const [value, window] = [probed[i], channels.windowOf(channel)];
    if (typeof value !== "number") return [];
    const brightness = window ? (value - window.level) / window.width : 0;
    return [{ text: `${channels.nameOf(channel)} ${formatNumber(value, 5)}`, brightness }];
  });
  if (readings.length > MANY_CHANNELS) readings.sort((a, b) => b.brightness - a.brightness);
  return readings.map(({ text }) => text);
}

const values = computed(() => {
  if (!probeResult.value) return "";
  const { value, is_padding, more_values, label, fused_value, more_fused_values } = probeResult.value;
  const state = probedState.value;
  const name =
    label &&
    (labelListOf(state).value?.result?.labels.find((one) => one.label === label)?.name ||
      `Label ${formatNumber(label)}`);
  const main =
    value === null
      ? is_padding && "Outside the field of view"
      : Array.isArray(value)
        ? `RGB ${value.join(", ")}`
        : withUnit(value, state.details.value.unit, 5);
  const fused = [fused_value, ...more_fused_values].map(
    (one, i) => one !== null && withUnit(one, loadedLayersOf(state).at(i)?.details?.unit || "fused"),
  );
  const own = more_values.length > 0 ? channelReadings(state, [value, ...more_values]) : [main];
  return [...own, ...fused, name].filter(Boolean).join(" · ");
});

const timings = computed(() => {
  const shown = lastShown.value;
  if (!shown) return "";
  const upload = lastUploadMs.value === null ? "no upload" : `upload ${withUnit(lastUploadMs.value, "ms", 2)}`;
  const device = shown.report.backend === "cuda" ? shown.report.reason : "CPU";
  return `${device} · ${upload} · frame ${Math.round(shown.ms)} ms`;
});
const backendReason = computed(() => lastShown.value?.report.reason ?? "");

const [throttledPosition, throttledValues, throttledTimings] = [position, values, timings].map(throttled);

export function StatusBar(): JSX.Element {
  return (
    <footer>
      <output class="position" aria-label="Position" aria-live="off">
        {throttledPosition}
      </output>
      <output class="values" aria-label="Value there" aria-live="off">
        {throttledValues}
      </output>
      <p>Not a certified medical device</p>
      <output class="timings" aria-label="Timings" aria-live="off" title={backendReason}>
        {throttledTimings}
      </output>
    </footer>
  );
}

export function Timeline(): JSX.Element | null {
  const { noun, count, index, frameAt } = channelsOf().timeline.value;
  if (count < 2) return null;
  return (
    <div class="timeline">
      <IconButton
        icon={isPlaying.value ? "pause" : "play"}
        label={isPlaying.value ? "Pause" : "Play"}
        hint="Space"
        onClick={togglePlaying}
      />
      <input
        type="range"
        aria-label={noun}
        min={0}
        max={count - 1}
        value={index}
        onInput={(event) => navigate({ frame: frameAt(event.currentTarget.valueAsNumber) })}
      />
      <output aria-live="off">
        {noun} {index + 1} / {count}
      </output>
      <NumberField
        label="Frames/s"
        value={framesPerSecond.value}
        accepts={(rate) => rate >= 0.1 && rate <= 60}
        onChange={(rate) => (framesPerSecond.value = rate)}
      />
    </div>
  );
}
