// The buffers, each with its occupancy over the timeline's range, the zones and the loops.

let occupancies = [];

/** Each pixel shows the mean number of pages during its time. */
function drawOccupancy({ canvas, buffer, times, pages }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const context = prepare(canvas, width, height);
  const [begin, end] = view.range;
  const xOf = (time) => ((time - begin) * width) / (end - begin);
  const means = new Float32Array(width);
  let i = Math.max(upperBound(times, begin) - 1, 0);
  const add = (pixel, part) => (means[pixel] += part * pages[i]);
  for (; times[i] < end; i++) spread(xOf(times[i]), xOf(times[i + 1] ?? end), width, add);
  context.fillStyle = colour("mover");
  means.forEach((mean, x) => context.fillRect(x, height, 1, (-height * mean) / buffer.pages));
}

const redrawOccupancies = oncePerFrame(() => occupancies.forEach(drawOccupancy));

function bufferRow(buffer, index) {
  const { nodes, cycles } = view.launch;
  const levels = nodes[view.node].levels[index];
  const [times, pages] = [column(levels, 2, 0, 0), column(levels, 2, 1)];
  const canvas = withTip(element("canvas", {}), ({ offsetX }) => {
    const time = view.range[0] + (offsetX / canvas.clientWidth) * (view.range[1] - view.range[0]);
    const held = pages[upperBound(times, time) - 1] ?? 0;
    return [buffer.name, `${held} of ${counted(buffer.pages, "page")} at cycle ${grouped(time)}`];
  });
  occupancies.push({ canvas, buffer, times, pages });
  const share = (stalled) => percent(stalled / Math.max(buffer.nodes * cycles, 1));
  return row("td", [
    buffer.name,
    `${buffer.pages} × ${bytesText(buffer.page_bytes)}`,
    percent(buffer.mean_pages / buffer.pages),
    share(buffer.producer_stalled),
    share(buffer.consumer_stalled),
    canvas,
  ]);
}

watch("node", () => {
  const { buffers, nodes } = view.launch;
  occupancies = [];
  byId("buffers").hidden = buffers.length === 0 || nodes.length === 0;
  if (byId("buffers").hidden) return;
  fill(byId("nodes"), nodes.map((node) => new Option(nodeName(node)))).selectedIndex = view.node;
  const titles = ["Buffer", "Pages", "Mean fill", "Producer waits", "Consumer waits"];
  fill(byId("buffer-table"), [
    row("th", [...titles, "Pages pushed and not popped, over the timeline's range"]),
    ...buffers.map(bufferRow),
  ]);
  redrawOccupancies();
});
watch("range", redrawOccupancies);
byId("nodes").onchange = ({ target }) => update({ node: target.selectedIndex });

watch("launch", () => {
  const totals = new Map();
  for (const zone of view.launch.zones) {
    const key = `${zone.processor} ${zone.name}`;
    const before = totals.get(key) ?? { runs: 0, cycles: 0, shortest: Infinity, longest: 0 };
    totals.set(key, {
      ...zone,
      runs: before.runs + zone.runs,
      cycles: before.cycles + zone.cycles,
      shortest: Math.min(before.shortest, zone.shortest),
      longest: Math.max(before.longest, zone.longest),
    });
  }
  byId("zones").hidden = totals.size === 0;
  const zoneRow = ({ name, processor, runs, cycles, shortest, longest }) =>
    row("td", [name, processor, ...[runs, cycles, cycles / runs, shortest, longest].map(grouped)]);
  fill(byId("zone-table"), [
    row("th", ["Zone", "Processor", "Count", "Cycles", "Mean", "Shortest", "Longest"]),
    ...[...totals.values()].map(zoneRow),
  ]);
});

const SHOWN_LOOPS = 8;

watch("launch", () => {
  const { bundles } = view.launch;
  byId("loops").hidden = !bundles?.loops.length;
  if (byId("loops").hidden) return;
  const loopRow = (loop) =>
    row("td", [
      loop.place,
      percent(loop.cycles / bundles.cycles),
      grouped(loop.iterations),
      loop.each.toFixed(1),
      ...loop.slots.map((used) => percent(used / Math.max(loop.bundles, 1))),
    ]);
  fill(byId("loop-table"), [
    row("th", ["Loop", "Share", "Iterations", "Cycles each", "LOAD", "SPU", "VPU", "STORE"]),
    ...bundles.loops.slice(0, SHOWN_LOOPS).map(loopRow),
  ]);
});
