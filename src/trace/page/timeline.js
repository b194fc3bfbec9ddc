// The timeline: one canvas that shows the rows in view. Where intervals are narrower than a few
// pixels, each pixel shows the share of its time that every state takes.

const GUTTER = 160;
const AXIS = 22;
const TALLEST = 470;
const SHORTEST_RANGE = 16;

const plot = byId("plot");
const scroller = byId("rows");
let timelineRows = [];

const plotWidth = () => Math.max(scroller.clientWidth - GUTTER, 1);
const cyclesPerPixel = () => (view.range[1] - view.range[0]) / plotWidth();
const timeAt = (x) => view.range[0] + (x - GUTTER) * cyclesPerPixel();

function setRange(begin, length) {
  const whole = Math.max(view.launch.cycles, SHORTEST_RANGE);
  const shown = clamp(length, SHORTEST_RANGE, whole);
  const first = clamp(begin, 0, whole - shown);
  update({ range: [first, first + shown] });
}

/** The time at `x` stays there. */
function zoom(factor, x = GUTTER + plotWidth() / 2) {
  const length = Math.max((view.range[1] - view.range[0]) / factor, SHORTEST_RANGE);
  setRange(timeAt(x) - ((x - GUTTER) / plotWidth()) * length, length);
}

function pan(pixels) {
  setRange(view.range[0] + pixels * cyclesPerPixel(), view.range[1] - view.range[0]);
}

/** Draws rows for one frame, in coordinates whose x is 0 at the start of the range. */
class RowPainter {
  constructor(context) {
    this.context = context;
    this.width = plotWidth();
    this.scale = 1 / cyclesPerPixel();
    this.marked = view.line && view.launch.lines.map((line) => isSameLine(line, view.line));
  }

  paint(data, top, height) {
    const first = upperBound(data.ends, view.range[0]);
    const end = upperBound(data.begins, view.range[1]);
    const dims = (i) => this.marked && data.lineOf && !this.marked[data.lineOf(i)];
    const method = end - first > this.width / 3 ? this.paintShares : this.paintEach;
    method.call(this, data, first, end, dims, top, height);
    this.context.globalAlpha = 1;
  }

  paintEach(data, first, end, dims, top, height) {
    const { context, scale } = this;
    const [paints, ink] = [data.paints.map(colour), colour("ink")];
    for (let i = first; i < end; i++) {
      const left = Math.max((data.begins[i] - view.range[0]) * scale, 0);
      const width = Math.min((data.ends[i] - view.range[0]) * scale, this.width + 1) - left;
      context.globalAlpha = dims(i) ? 0.22 : 1;
      context.fillStyle = paints[data.paintOf(i)];
      context.fillRect(left, top, width > 4 ? width - 0.7 : Math.max(width, 0.3), height);
      if (width < 44) continue;
      const letters = Math.floor((width - 8) / 6.1);
      const text = data.textOf(i);
      context.fillStyle = data.paintOf(i) === 0 ? "#fff" : ink;
      const shown = text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
      context.fillText(shown, left + 4, top + height / 2 + 0.5, width - 8);
    }
  }

  paintShares(data, first, end, dims, top, height) {
    const { context, scale, width } = this;
    const kinds = data.paints.length;
    const shares = new Float32Array(2 * kinds * width); // Bright layers, then dimmed ones.
    let offset = 0;
    const add = (pixel, part) => (shares[offset + pixel] += part);
    const origin = view.range[0];
    for (let i = first; i < end; i++) {
      offset = (data.paintOf(i) + (dims(i) ? kinds : 0)) * width;
      spread((data.begins[i] - origin) * scale, (data.ends[i] - origin) * scale, width, add);
    }
    const stacked = new Float32Array(width);
    for (let layer = 0; layer < 2 * kinds; layer++) {
      context.globalAlpha = layer < kinds ? 1 : 0.22;
      context.fillStyle = colour(data.paints[layer % kinds]);
      for (let pixel = 0; pixel < width; pixel++) {
        const part = shares[layer * width + pixel] * height;
        if (part > 0) context.fillRect(pixel, top + height - (stacked[pixel] += part), 1, part);
      }
    }
  }
}

function drawAxis(context, width) {
  context.clearRect(0, 0, width, AXIS);
  const least = Math.max(110 * cyclesPerPixel(), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= least);
  context.fillStyle = colour("faint");
  context.fillText("cycles", 8, AXIS / 2);
  for (let time = Math.ceil(view.range[0] / step) * step; time <= view.range[1]; time += step) {
    const x = Math.round(GUTTER + (time - view.range[0]) / cyclesPerPixel());
    context.fillRect(x, 6, 1, AXIS - 6);
    context.fillText(grouped(time), x + 5, AXIS / 2);
  }
  context.fillStyle = colour("rule");
  context.fillRect(0, AXIS - 1, width, 1);
}

function drawLabels(context, { label, remark, data, node, height }, top, width) {
  if (!data) {
    context.fillStyle = colour(node === view.node ? "marked" : "inset");
    context.fillRect(0, top + 2, width, height - 4);
  }
  context.fillStyle = colour("ink");
  context.fillText(label ?? "", data ? 16 : 8, top + height / 2);
  context.fillStyle = colour("faint");
  context.textAlign = "right";
  context.fillText(remark ?? "", GUTTER - 8, top + height / 2);
  context.textAlign = "left";
}

function drawTimeline() {
  const [width, height] = [scroller.clientWidth, scroller.clientHeight];
  Object.assign(plot.style, { width: `${width}px`, height: `${height}px` });
  const context = prepare(plot, width, height);
  context.textBaseline = "middle";
  const painter = new RowPainter(context);
  for (const each of timelineRows) {
    const top = AXIS + each.top - scroller.scrollTop;
    if (top + each.height < AXIS || top > height) continue;
    context.font = `11px ${styles.fontFamily}`;
    drawLabels(context, each, top, width);
    if (!each.data) continue;
    context.font = `10px ${styles.getPropertyValue("--mono")}`;
    context.translate(GUTTER, 0);
    painter.paint(each.data(), top, each.height - 2);
    context.translate(-GUTTER, 0);
  }
  context.font = `11px ${styles.fontFamily}`;
  drawAxis(context, width);
  byId("range").value = `cycles ${grouped(view.range[0])} to ${grouped(view.range[1])}`;
}

const redrawTimeline = oncePerFrame(drawTimeline);

/** The row under the pointer, and the index of the interval there or -1. */
function hitOf({ offsetX, offsetY }) {
  const y = offsetY - AXIS + scroller.scrollTop;
  const hit = offsetY > AXIS && timelineRows.find(({ top, height }) => top <= y && y < top + height);
  if (!hit || !hit.data || offsetX < GUTTER) return [hit, -1];
  const { begins, ends } = hit.data();
  const index = upperBound(ends, timeAt(offsetX));
  return [hit, begins[index] <= timeAt(offsetX) ? index : -1];
}

let drag = null;

withTip(plot, (event) => {
  const [hit, index] = hitOf(event);
  return index < 0 || drag ? null : hit.data().describe(index);
});
plot.onpointerdown = (event) => {
  drag = { x: event.clientX, y: event.clientY, distance: 0 };
  plot.setPointerCapture(event.pointerId);
};
plot.onpointermove = ({ clientX: x, clientY: y }) => {
  if (!drag) return;
  pan(drag.x - x);
  scroller.scrollTop += drag.y - y;
  drag = { x, y, distance: drag.distance + Math.hypot(drag.x - x, drag.y - y) };
};
plot.onpointercancel = () => (drag = null);
plot.onpointerup = (event) => {
  const clicked = drag?.distance < 4;
  drag = null;
  const [hit, index] = hitOf(event);
  if (!clicked || !hit) return;
  if (!hit.data) update({ node: hit.node ?? view.node });
  else chooseLine(index >= 0 && hit.data().lineOf ? view.launch.lines[hit.data().lineOf(index)] : null);
};
plot.ondblclick = (event) => zoom(event.shiftKey ? 1 / 3 : 3, event.offsetX);
plot.addEventListener(
  "wheel",
  (event) => {
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 100), event.offsetX);
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX || event.deltaY);
    else return;
    event.preventDefault();
  },
  { passive: false },
);
scroller.onkeydown = (event) => {
  const moves = { w: () => zoom(1.5), s: () => zoom(1 / 1.5), a: () => pan(-120), d: () => pan(120) };
  if (event.key === "Escape") update({ line: null });
  else if (!event.ctrlKey && !event.metaKey) moves[event.key]?.();
};
scroller.onscroll = redrawTimeline;
byId("zoom-in").onclick = () => zoom(2);
byId("zoom-out").onclick = () => zoom(1 / 2);
byId("zoom-fit").onclick = () => setRange(0, Infinity);

watch("launch", () => {
  const { processors, threads } = view.launch;
  timelineRows = layOutRows(view.launch);
  const whole = AXIS + sum(timelineRows.map(({ height }) => height)) + 4;
  const shown = Math.min(whole, TALLEST);
  scroller.style.height = `${shown + 2}px`;
  plot.style.height = `${shown}px`;
  byId("below").style.height = `${whole - shown}px`;

  const key = (paint, label) => element("span", {}, swatch(paint), label);
  const stalls = run.states.filter((state) => processors.some(({ stalls }) => stalls[state]));
  const busyPaints = new Set(threads.map((thread) => stateColour(0, thread)));
  fill(byId("legend"), [
    element("span", {}, ...[...busyPaints].map(swatch), "busy"),
    ...stalls.map((state) => key(state, STATE_LABELS[state])),
    key("burst", "in flight"),
  ]);
});
watch("node", () => {
  const top = view.node === 0 ? 0 : (timelineRows.find(({ node }) => node === view.node)?.top ?? 0);
  if (top < scroller.scrollTop || top > scroller.scrollTop + TALLEST - 140) scroller.scrollTop = top;
});
for (const key of ["node", "range", "line"]) watch(key, redrawTimeline);
