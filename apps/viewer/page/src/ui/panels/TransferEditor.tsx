// The transfer-function editor: opacity as a line over the histogram, and colours as stops on a bar below it.
import { computed, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { pointerPosition } from "../../input/gestures";
import { formatNumber, toHex, withUnit } from "../../model/format";
import { shifted } from "../../model/scenes";
import type { Color, TransferFunction } from "../../model/schema";
import { edit, details, settings } from "../../model/state";
import { clamp, type Point } from "../../model/vec";
import { ColorField, IconButton, NumberField } from "../controls";

const [WIDTH, HEIGHT, MARGIN, PLOT_BOTTOM, BAR_TOP, BAR_HEIGHT] = [272, 134, 7, 104, 114, 12];

type PointList = "opacity" | "color";
interface SelectedPoint {
  list: PointList;
  index: number;
}

const stored = computed(() => settings.value.transfer_function);
const shift = computed(() => settings.value.shift);
const transfer = computed(() => shifted(stored.value, shift.value));

// A square-root scale spreads out the low opacities, which affect the image most.
const heightOf = (opacity: number): number => PLOT_BOTTOM - Math.sqrt(opacity) * (PLOT_BOTTOM - MARGIN);
const opacityAt = (y: number): number => clamp((PLOT_BOTTOM - y) / (PLOT_BOTTOM - MARGIN), 0, 1) ** 2;

function commit(next: TransferFunction, gesture?: string): void {
  edit({ transfer_function: shifted(next, -shift.value), preset: null }, gesture);
}

/** A point stays between its neighbours. */
function movePoint({ list, index }: SelectedPoint, value: number, output?: number | Color): void {
  const points: [number, number | Color][] = transfer.value[list];
  const kept = clamp(value, index > 0 ? points[index - 1][0] : -Infinity, points.at(index + 1)?.[0] ?? Infinity);
  commit({ ...transfer.value, [list]: points.with(index, [kept, output ?? points[index][1]]) }, "transfer");
}

function addPoint(list: PointList, value: number, opacity: number): SelectedPoint {
  const { [list]: points, color } = transfer.value;
  const index = points.filter(([other]) => other <= value).length;
  const [before, after] = [
    color[Math.max(0, Math.min(index, color.length) - 1)],
    color[Math.min(index, color.length - 1)],
  ];
  const fraction = after[0] > before[0] ? (value - before[0]) / (after[0] - before[0]) : 0;
  const output = list === "opacity" ? opacity : before[1].map((part, i) => part + fraction * (after[1][i] - part));
  commit(
    { ...transfer.value, [list]: [...points.slice(0, index), [value, output], ...points.slice(index)] },
    "transfer",
  );
  return { list, index };
}

function removePoint({ list, index }: SelectedPoint): void {
  const points = transfer.value[list];
  if (points.length > 1) commit({ ...transfer.value, [list]: points.toSpliced(index, 1) });
}

/** The axis range: the histogram's, extended to control points up to one histogram width outside it. */
const naturalRange = computed((): Point => {
  const { low, high } = details.value.histogram;
  const values = [...transfer.value.opacity, ...transfer.value.color].map(([value]) =>
    clamp(value, 2 * low - high, 2 * high - low),
  );
  return [Math.min(low, ...values), Math.max(high, ...values)];
});

function Histogram({ low, high }: { low: number; high: number }): JSX.Element {
  const { counts, low: first, high: last } = details.value.histogram;
  const top = Math.log1p(Math.max(1, ...counts));
  const x = (bin: number): number =>
    MARGIN + ((first + ((last - first) * bin) / counts.length - low) / (high - low)) * (WIDTH - 2 * MARGIN);
  const steps = counts.map(
    (count, bin) =>
      `V${(PLOT_BOTTOM - (Math.log1p(count) / top) * (PLOT_BOTTOM - MARGIN)).toFixed(1)}H${x(bin + 1).toFixed(1)}`,
  );
  return <path class="histogram" d={`M${x(0)} ${PLOT_BOTTOM}${steps.join("")}V${PLOT_BOTTOM}Z`} />;
}

function PointFields({ chosen }: { chosen: SelectedPoint }): JSX.Element {
  const [value, output] = transfer.value[chosen.list][chosen.index];
  return (
    <div class="fields point">
      <NumberField label="Value" value={value} onChange={(to) => movePoint(chosen, to)} />
      {typeof output === "number" ? (
        <NumberField
          label="Opacity"
          value={output}
          accepts={(to) => to >= 0 && to <= 1}
          onChange={(to) => movePoint(chosen, value, to)}
        />
      ) : (
        <ColorField label="Colour" value={output} onChange={(to) => movePoint(chosen, value, to)} />
      )}
      <IconButton
        icon="close"
        label="Remove the point"
        disabled={transfer.value[chosen.list].length < 2}
        onClick={() => removePoint(chosen)}
      />
    </div>
  );
}

export function TransferEditor(): JSX.Element {
  const chosen = useSignal<SelectedPoint>({ list: "opacity", index: 0 });
  // The axis range is frozen while a point is dragged, or it would move under the pointer.
  const heldRange = useSignal<Point | null>(null);
  const svg = useRef<SVGSVGElement>(null);
  // Whether each of the last two presses added a point. A double click that begins so must not remove it again.
  const lastPresses = useRef<boolean[]>([]);
  const [low, high] = heldRange.value ?? naturalRange.value;
  const { opacity, color } = transfer.value;
  const current = {
    ...chosen.value,
    index: Math.min(chosen.value.index, transfer.value[chosen.value.list].length - 1),
  };
  const xOf = (value: number): number => MARGIN + clamp((value - low) / (high - low), 0, 1) * (WIDTH - 2 * MARGIN);
  const valueAt = (x: number): number => low + clamp((x - MARGIN) / (WIDTH - 2 * MARGIN), 0, 1) * (high - low);
  const placeOf = (event: MouseEvent): Point =>
    pointerPosition(svg.current!, event).map((x) => (x * WIDTH) / svg.current!.clientWidth) as Point;

  function onPointerDown(event: PointerEvent): void {
    if (event.button !== 0) return;
    const [x, y] = placeOf(event);
    heldRange.value = [low, high];
    const adds = !(event.target as Element).matches("circle");
    lastPresses.current = [...lastPresses.current.slice(-1), adds];
    if (adds) chosen.value = addPoint(y > BAR_TOP - 4 ? "color" : "opacity", valueAt(x), opacityAt(y));
    (event.target as Element).setPointerCapture(event.pointerId);
  }
  function onPointerMove(event: PointerEvent): void {
    const [x, y] = placeOf(event);
    if (heldRange.value)
      movePoint(chosen.value, valueAt(x), chosen.value.list === "opacity" ? opacityAt(y) : undefined);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const [value, output] = transfer.value[current.list][current.index];
    const [dx, dy] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -2], ArrowDown: [0, 2] }[event.key] ?? [
      0, 0,
    ];
    if (event.key === "Delete" || event.key === "Backspace") removePoint(current);
    else if (event.key === "Enter")
      chosen.value = addPoint(current.list, value + (high - low) / 50, typeof output === "number" ? output : 0);
    else if (dx || dy)
      movePoint(
        current,
        value + (dx * (high - low)) / WIDTH,
        typeof output === "number" ? opacityAt(heightOf(output) + dy) : undefined,
      );
    else return;
    event.preventDefault();
  }

  const controlPoint = (list: PointList, index: number, y: number, fill?: string): JSX.Element => {
    const choose = (): SelectedPoint => (chosen.value = { list, index });
    const [value] = transfer.value[list][index];
    return (
      <circle
        key={`${list}${index}`}
        class={list === current.list && index === current.index ? `${list} chosen` : list}
        cx={xOf(value)}
        cy={y}
        r={5}
        style={{ fill }}
        tabindex={0}
        role="slider"
        aria-label={`${list === "opacity" ? "Opacity" : "Colour"} point ${index + 1}`}
        aria-valuenow={value}
        onPointerDown={choose}
        onFocus={choose}
        onDblClick={() => lastPresses.current.includes(true) || removePoint({ list, index })}
      />
    );
  };
  const curve = opacity.flatMap(([value, to], i) => {
    const [start, from] = opacity[Math.max(0, i - 1)];
    return [0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98, 1].map(
      (t) => `${xOf(start + t * (value - start)).toFixed(1)} ${heightOf(from + t * (to - from)).toFixed(1)}`,
    );
  });
  const line = `M${MARGIN} ${heightOf(opacity[0][1])}L${curve.join("L")}H${WIDTH - MARGIN}`;
  return (
    <div class="transfer">
      <svg
        ref={svg}
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="group"
        aria-label="Transfer function"
        onPointerDown={onPointerDown}
        onPointerMove={onPointerMove}
        onLostPointerCapture={() => (heldRange.value = null)}
        onKeyDown={onKeyDown}
      >
        <title>Click to add a point, drag to move it, and double-click to remove it</title>
        <linearGradient id="colors" gradientUnits="userSpaceOnUse" x1={0} x2={WIDTH}>
          {color.map(([value, rgb], i) => (
            <stop key={i} offset={xOf(value) / WIDTH} stop-color={toHex(rgb)} />
          ))}
        </linearGradient>
        <Histogram low={low} high={high} />
        <path d={`${line}V${PLOT_BOTTOM}H${MARGIN}Z`} fill="url(#colors)" opacity={0.35} />
        <path class="line" d={line} />
        <rect x={MARGIN} y={BAR_TOP} width={WIDTH - 2 * MARGIN} height={BAR_HEIGHT} rx={3} fill="url(#colors)" />
        {opacity.map(([, fraction], i) => controlPoint("opacity", i, heightOf(fraction)))}
        {color.map(([, rgb], i) => controlPoint("color", i, BAR_TOP + BAR_HEIGHT / 2, toHex(rgb)))}
      </svg>
      <p class="ends">
        <span>{formatNumber(low, 3)}</span>
        <span>{withUnit(high, details.value.unit, 3)}</span>
      </p>
      <PointFields chosen={current} />
    </div>
  );
}
