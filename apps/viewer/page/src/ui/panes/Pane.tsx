// One of the four panes: its canvas, markups and captions.
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { attachPointer } from "../../input/pointer";
import { paneTitle } from "../../model/axes";
import { capitalized } from "../../model/format";
import { toggleMaximized } from "../../model/navigation";
import { redacted } from "../../model/privacy";
import { paneSizes, pixelRatio } from "../../model/scenes";
import type { PaneName } from "../../model/schema";
import { activePane, maximized, tool } from "../../model/state";
import { streams } from "../../model/frame_stream";
import { IconButton } from "../controls";
import { Captions, SliceSlider } from "./Captions";
import { OrientationCube } from "./OrientationCube";
import { Markups } from "./Markups";

// Moving the window to another screen can change the pixel ratio without a resize event.
(function followPixelRatio(): void {
  pixelRatio.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followPixelRatio, { once: true });
})();

function Failure({ pane }: { pane: PaneName }): JSX.Element | null {
  const error = streams[pane].error.value;
  if (error === null) return null;
  return (
    <p class="failure" role="alert">
      {redacted(capitalized(error), "This cannot be drawn.")}
    </p>
  );
}

export function Pane({ pane }: { pane: PaneName }): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const stream = streams[pane];
  useLayoutEffect(() => {
    const own = element.current!;
    const measure = (): void => {
      const { width, height } = own.getBoundingClientRect();
      if (width >= 1 && height >= 1) paneSizes[pane].value = [width, height];
    };
    own.prepend(stream.canvas);
    attachPointer(pane, own);
    measure();
    new ResizeObserver(measure).observe(own);
  }, []);
  const isBusy = useComputed(() => !stream.isSettled.value);
  const isBehind = useComputed(() => String(stream.isBehind.value));
  return (
    <div
      ref={element}
      class={activePane.value === pane ? "pane active" : "pane"}
      role="application"
      aria-label={`${paneTitle(pane)} view`}
      aria-busy={isBusy}
      data-pane={pane}
      data-tool={tool.value}
      hidden={(maximized.value ?? pane) !== pane}
      tabIndex={0}
    >
      <Markups pane={pane} />
      <Captions pane={pane} />
      {pane === "3d" ? <OrientationCube /> : <SliceSlider plane={pane} />}
      <Failure pane={pane} />
      <i class="wait" data-shown={isBehind} />
      <IconButton
        icon={maximized.value ? "restore" : "maximize"}
        label={maximized.value ? "Show all panes" : `Maximise ${paneTitle(pane)}`}
        hint="M"
        onClick={() => toggleMaximized(pane)}
      />
    </div>
  );
}
