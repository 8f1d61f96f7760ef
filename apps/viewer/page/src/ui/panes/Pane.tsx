// One pane: its canvas, markups and captions.
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { attachPointer, refreshHover } from "../../input/pointer";
import { paneTitle } from "../../model/axes";
import { capitalized } from "../../model/format";
import { streamOf } from "../../model/frame_stream";
import { changeCell, showableIds } from "../../model/layout";
import { toggleMaximized } from "../../model/navigation";
import { distinctTitle, redacted } from "../../model/privacy";
import { pixelRatio } from "../../model/scenes";
import { PANES, type PaneName } from "../../model/schema";
import { shownStates } from "../../model/series_state";
import { activeSlot, maximizedSlot, usedSlots, type Slot } from "../../model/slots";
import { layout, tool } from "../../model/workspace";
import { IconButton } from "../controls";
import { Loading } from "../Notices";
import { Captions, SliceSlider } from "./Captions";
import { Markups } from "./Markups";
import { OrientationCube } from "./OrientationCube";

// Moving the window to another screen can change the pixel ratio without a resize event.
(function followPixelRatio(): void {
  pixelRatio.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followPixelRatio, { once: true });
})();

function Failure({ slot }: { slot: Slot }): JSX.Element | null {
  const error = streamOf(slot).error.value;
  if (error === null) return null;
  return (
    <p class="failure" role="alert">
      {redacted(capitalized(error), "This cannot be drawn.")}
    </p>
  );
}

/** In a layout of the user's own, a pane's series and its view can be chosen. */
function PaneChoice({ slot }: { slot: Slot }): JSX.Element {
  const { state, name } = slot.pane.value;
  const titles = useComputed(() => PANES.map((one) => paneTitle(one, slot.state.value)).join("\n")).value.split("\n");
  return (
    <div class="choice">
      <select
        aria-label="Series of the pane"
        value={state.id}
        onChange={(event) => changeCell(slot, { series: event.currentTarget.value })}
      >
        {[...new Set([...showableIds.value, state.id])].map((id) => (
          <option key={id} value={id}>
            {distinctTitle(id)}
          </option>
        ))}
      </select>
      <select
        aria-label="View of the pane"
        value={name}
        onChange={(event) => changeCell(slot, { pane: event.currentTarget.value as PaneName })}
      >
        {PANES.map((one, i) => (
          <option key={one} value={one}>
            {titles[i]}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Pane({ slot }: { slot: Slot }): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const stream = streamOf(slot);
  useLayoutEffect(() => {
    const own = element.current!;
    const measure = (): void => {
      const { width, height } = own.getBoundingClientRect();
      if (width >= 1 && height >= 1) slot.size.value = [width, height];
      refreshHover(slot, own);
    };
    own.prepend(stream.canvas);
    attachPointer(slot, own);
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(own);
    return () => observer.disconnect();
  }, []);
  const isBehind = useComputed(() => String(stream.isBehind.value));
  const title = useComputed(() => paneTitle(slot.name.value, slot.state.value)).value;
  const name = slot.name.value;
  const isMarked = shownStates.value.length > 1 && slot.isCurrent.value;
  return (
    <div class={isMarked ? "slot current" : "slot"} hidden={!slot.isVisible.value}>
      {layout.value && <PaneChoice slot={slot} />}
      <div
        ref={element}
        class={activeSlot.value === slot ? "pane active" : "pane"}
        role="application"
        aria-label={`${title} view`}
        aria-busy={stream.isBusy}
        data-pane={name}
        data-tool={tool.value}
        tabIndex={0}
      >
        <Markups slot={slot} />
        <Captions slot={slot} />
        {name === "3d" ? <OrientationCube slot={slot} /> : <SliceSlider slot={slot} />}
        <Failure slot={slot} />
        <i class="wait" data-shown={isBehind} />
        {layout.value && <Loading state={slot.state.value} />}
        {usedSlots.value.length > 1 && (
          <IconButton
            icon={maximizedSlot.value ? "restore" : "maximize"}
            label={maximizedSlot.value ? "Show all panes" : `Maximise ${title}`}
            hint="M"
            onClick={() => {
              slot.activate();
              toggleMaximized(name);
            }}
          />
        )}
      </div>
    </div>
  );
}
