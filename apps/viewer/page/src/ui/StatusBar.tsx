// The status bar (position, voxel values and timings), and the timeline of a time series.
import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { drawnChannels, nameOfChannel, timeline } from "../model/channels";
import { formatNumber, withUnit } from "../model/format";
import { framesPerSecond, isPlaying } from "../model/playback";
import { probeResult } from "../model/probe";
import { labelList } from "../model/scenes";
import { details, navigate, fusedQuery } from "../model/state";
import { lastShown, lastUploadMs } from "../model/frame_stream";
import { throttled } from "./throttle";
import { IconButton, NumberField } from "./controls";

const position = computed(() => {
  const { geometry, is_microscopy, has_spacing } = details.value;
  const [perMm, unit] = !is_microscopy ? [1, " mm"] : has_spacing ? [1000, " µm"] : [1, ""];
  // A tenth of a voxel.
  const decimals = Math.min(9, Math.max(1, -Math.floor(Math.log10((perMm * Math.min(...geometry.spacing_mm)) / 3))));
  const parts = probeResult.value?.position_mm.map((x, axis) =>
    is_microscopy
      ? `${"xyz"[axis]} ${(perMm * x).toFixed(decimals)}`
      : `${(x < 0 ? "RAI" : "LPS")[axis]} ${Math.abs(x).toFixed(decimals)}`,
  );
  return parts ? `${parts.join("  ")}${unit}` : "";
});

const values = computed(() => {
  const { value = null, more_values = [], label, fused_value = null } = probeResult.value ?? {};
  const name =
    label &&
    (labelList.value?.result?.labels.find((one) => one.label === label)?.name || `Label ${formatNumber(label)}`);
  const main =
    value !== null && (Array.isArray(value) ? `RGB ${value.join(", ")}` : withUnit(value, details.value.unit, 5));
  const fused = fused_value !== null && withUnit(fused_value, fusedQuery.details.value?.unit || "fused");
  const ofChannels = [value, ...more_values].map(
    (one, i) => typeof one === "number" && `${nameOfChannel(drawnChannels.value[i])} ${formatNumber(one, 5)}`,
  );
  return [...(more_values.length > 0 ? ofChannels : [main]), fused, name].filter(Boolean).join(" · ");
});

const timings = computed(() => {
  const shown = lastShown.value;
  if (!shown) return "";
  const upload = lastUploadMs.value === null ? "no upload" : `upload ${withUnit(lastUploadMs.value, "ms", 2)}`;
  return `${shown.report.backend === "cuda" ? shown.report.reason : "CPU"} · ${upload} · frame ${Math.round(shown.ms)} ms`;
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
  const { noun, count, index, frameAt } = timeline.value;
  if (count < 2) return null;
  return (
    <div class="timeline">
      <IconButton
        icon={isPlaying.value ? "pause" : "play"}
        label={isPlaying.value ? "Pause" : "Play"}
        hint="Space"
        onClick={() => (isPlaying.value = !isPlaying.value)}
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
