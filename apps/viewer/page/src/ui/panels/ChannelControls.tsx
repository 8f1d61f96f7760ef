// The channel controls of the Look panel: each channel's switch, colour, histogram, range and gamma.
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { pointerPosition } from "../../input/gestures";
import { MANY_CHANNELS, channelsOf } from "../../model/channels";
import { defaultChannels } from "../../model/defaults";
import { toHex } from "../../model/format";
import { MAX_DRAWN_CHANNELS, type ChannelSettings, type Window } from "../../model/schema";
import { edit, series } from "../../model/state";
import { clamp, type Point } from "../../model/vec";
import type { Histogram } from "../../server/protocol";
import { ColorField, NumberField, Section, Slider, Switch } from "../controls";

const [WIDTH, HEIGHT, MARGIN] = [272, 44, 5];

const endsOf = ({ width, level }: Window): Point => [level - width / 2, level + width / 2];
const between = (low: number, high: number): Window => ({ width: high - low, level: (low + high) / 2 });

interface RangeProps {
  index: number;
  channel: ChannelSettings;
  window: Window;
  histogram: Histogram;
}

/** The histogram, with the curve from values to light over it. A drag moves the nearer end of the range. */
function RangePlot({ index, channel, window, histogram }: RangeProps): JSX.Element {
  const [low, high] = endsOf(window);
  // The axis must not move under the pointer during a drag.
  const drag = useRef<{ movesLow: boolean; axis: Point } | null>(null);
  const [first, last] = drag.current?.axis ?? [Math.min(histogram.low, low), Math.max(histogram.high, high)];
  const x = (value: number): number => MARGIN + ((value - first) / (last - first)) * (WIDTH - 2 * MARGIN);
  const y = (share: number): number => HEIGHT - 2 - share * (HEIGHT - 6);
  const valueAt = (event: JSX.TargetedPointerEvent<SVGSVGElement>): number => {
    const place = (pointerPosition(event.currentTarget, event)[0] * WIDTH) / event.currentTarget.clientWidth;
    return first + clamp((place - MARGIN) / (WIDTH - 2 * MARGIN), 0, 1) * (last - first);
  };
  function move(event: JSX.TargetedPointerEvent<SVGSVGElement>): void {
    if (!drag.current) return;
    const [value, least] = [valueAt(event), (last - first) / 500];
    const next = drag.current.movesLow
      ? between(Math.min(value, high - least), high)
      : between(low, Math.max(value, low + least));
    channelsOf().edit(index, { window: next }, "range");
  }
  function begin(event: JSX.TargetedPointerEvent<SVGSVGElement>): void {
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { movesLow: valueAt(event) < window.level, axis: [first, last] };
    move(event);
  }

  const { counts } = histogram;
  const top = Math.log1p(Math.max(1, ...counts));
  const edge = (bin: number): string =>
    x(histogram.low + ((histogram.high - histogram.low) * bin) / counts.length).toFixed(1);
  const bars = counts.map((count, bin) => `V${y(Math.log1p(count) / top).toFixed(1)}H${edge(bin + 1)}`);
  const curve = Array.from(
    { length: 33 },
    (_, i) => `L${x(low + ((high - low) * i) / 32)} ${y((i / 32) ** channel.gamma)}`,
  );
  return (
    <svg
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      role="img"
      aria-label={`Histogram of ${channelsOf().nameOf(index)}`}
      onPointerDown={begin}
      onPointerMove={move}
      onLostPointerCapture={() => (drag.current = null)}
    >
      <path d={`M${edge(0)} ${y(0)}${bars.join("")}V${y(0)}Z`} fill={toHex(channel.color)} fill-opacity={0.45} />
      <path class="line" d={`M0 ${y(0)}${curve.join("")}H${WIDTH}`} />
      <circle cx={x(low)} cy={y(0) - 2} r={4} />
      <circle cx={x(high)} cy={y(1)} r={4} />
    </svg>
  );
}

function RangeFields({ index, channel, window }: Omit<RangeProps, "histogram">): JSX.Element {
  const [low, high] = endsOf(window);
  return (
    <>
      <div class="fields">
        <NumberField
          label="Min"
          value={low}
          accepts={(value) => value < high}
          onChange={(value) => channelsOf().edit(index, { window: between(value, high) })}
        />
        <NumberField
          label="Max"
          value={high}
          accepts={(value) => value > low}
          onChange={(value) => channelsOf().edit(index, { window: between(low, value) })}
        />
        <button
          type="button"
          title="Fit the range to the values"
          onClick={() => channelsOf().edit(index, { window: channelsOf().detailsOf(index)?.fitted_window ?? null })}
        >
          Auto
        </button>
      </div>
      <Slider
        label="Gamma"
        value={channel.gamma}
        range={[0.2, 3]}
        step={0.05}
        onChange={(gamma) => channelsOf().edit(index, { gamma }, "gamma")}
      />
    </>
  );
}

function ChannelRow({ index, channel }: Pick<RangeProps, "index" | "channel">): JSX.Element {
  const name = channelsOf().nameOf(index);
  const window = channelsOf().windowOf(index);
  const histogram = channelsOf().detailsOf(index)?.histogram;
  const isActive = channel.visible && channelsOf().active.value === index;
  const hasPlot = isActive || (channel.visible && channelsOf().drawn.value.length <= MANY_CHANNELS);
  const hasNoRoom = !channel.visible && channelsOf().drawn.value.length >= MAX_DRAWN_CHANNELS;
  return (
    <div class="channel" role="group" aria-label={name}>
      <div class="label">
        <ColorField
          label={`Colour of ${name}`}
          value={channel.color}
          onChange={(color) => channelsOf().edit(index, { color }, "color")}
        />
        <button
          type="button"
          class="plain"
          aria-expanded={isActive}
          title={name}
          onClick={() => (channelsOf().chosen.value = index)}
        >
          {name}
        </button>
        <input
          type="checkbox"
          aria-label={`Show ${name}`}
          title={hasNoRoom ? `${MAX_DRAWN_CHANNELS} channels can show at once` : undefined}
          checked={channel.visible}
          disabled={hasNoRoom}
          onChange={(event) => channelsOf().edit(index, { visible: event.currentTarget.checked })}
        />
      </div>
      {hasPlot && window && histogram && <RangePlot {...{ index, channel, window, histogram }} />}
      {isActive && window && <RangeFields {...{ index, channel, window }} />}
    </div>
  );
}

export function ChannelControls(): JSX.Element | null {
  const own = series.value;
  if (!own || own.channels.length === 0) return null;
  const channels = channelsOf().settings.value;
  return (
    <Section title="Channels">
      {channels && channels.length > MANY_CHANNELS && (
        <div class="buttons">
          <button type="button" onClick={() => channelsOf().showAll(true)}>
            {channels.length > MAX_DRAWN_CHANNELS ? `Show the first ${MAX_DRAWN_CHANNELS}` : "Show all"}
          </button>
          <button type="button" onClick={() => channelsOf().showAll(false)}>
            Hide all
          </button>
        </div>
      )}
      {channels?.map((channel, index) => (
        <ChannelRow key={index} index={index} channel={channel} />
      ))}
      <Switch
        label={own.channels.length > 1 ? "Show together, in colour" : "Show as light"}
        value={channels !== null}
        onChange={(isOn) => edit({ channels: isOn ? defaultChannels(own) : null })}
      />
    </Section>
  );
}
