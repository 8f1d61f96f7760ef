// Cine playback of a time series.
import { effect, signal } from "@preact/signals";
import { channelsOf } from "./channels";
import { streamOf } from "./frame_stream";
import { stepFrames } from "./navigation";
import { usedSlots } from "./slots";
import { frame } from "./state";
import { seriesId } from "./workspace";

export const isPlaying = signal(false);
export const framesPerSecond = signal(10);

const isTimeSeries = (): boolean => channelsOf().timeline.value.count > 1;

export function togglePlaying(): void {
  isPlaying.value = !isPlaying.value && isTimeSeries();
}

effect(() => {
  void seriesId.value;
  isPlaying.value = false;
});

let lastStep = 0;

// No time frame is skipped: playback advances only when every pane has shown the current frame.
effect(() => {
  void frame.value;
  if (!isPlaying.value || !isTimeSeries() || usedSlots.value.some((slot) => streamOf(slot).isBehind.value))
    return undefined;
  const timer = setTimeout(
    () => {
      lastStep = performance.now();
      stepFrames(1);
    },
    lastStep + 1000 / framesPerSecond.value - performance.now(),
  );
  return () => clearTimeout(timer);
});
