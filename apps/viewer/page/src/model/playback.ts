// Cine playback of a time series.
import { effect, signal } from "@preact/signals";
import { timeline } from "./channels";
import { stepFrames } from "./navigation";
import { PANES } from "./schema";
import { frame } from "./state";
import { streams } from "./frame_stream";

export const isPlaying = signal(false);
export const framesPerSecond = signal(10);

let lastStep = 0;

// No time frame is skipped: playback advances only when every pane has shown the current frame.
effect(() => {
  void frame.value;
  if (!isPlaying.value || timeline.value.count < 2 || PANES.some((pane) => streams[pane].isBehind.value))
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
