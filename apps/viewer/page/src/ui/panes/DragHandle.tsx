import type { JSX } from "preact";
import type { Handle } from "../../input/handles";
import type { Point } from "../../model/vec";

export function DragHandle({
  at: [x, y],
  handle,
  square,
}: {
  at: Point;
  handle: Handle;
  square?: boolean;
}): JSX.Element {
  return (
    <g class="grip" data-handle={JSON.stringify(handle)} transform={`translate(${x.toFixed(1)} ${y.toFixed(1)})`}>
      <circle class="reach" r={10} />
      {square ? <rect x={-3.5} y={-3.5} width={7} height={7} /> : <circle r={4} />}
    </g>
  );
}
