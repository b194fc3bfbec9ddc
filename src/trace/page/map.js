// The chip as its networks see it: cores and DRAM banks at their routers, and the links between.

const PITCH = [44, 31];
const CELL = [28, 19];

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(byId("map").namespaceURI, tag);
  for (const name in attributes) node.setAttribute(name, attributes[name]);
  node.append(...children);
  return node;
}

const centreOf = (router) => router.map((coordinate, axis) => (coordinate + 0.5) * PITCH[axis]);

function cellAt(router, attributes) {
  const [x, y] = centreOf(router);
  const [width, height] = CELL;
  return shape("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 3, ...attributes });
}

function labelAt(router, load) {
  const [x, y] = centreOf(router);
  return shape("text", { x, y: y + 3.5, class: load > 0.75 ? "on-hot" : "" }, Math.round(100 * load));
}

/** The two networks run side by side. A link that closes its ring is a stub at each edge. */
function linkShape({ noc, source, target, load }) {
  const axis = source[0] === target[0] ? 1 : 0;
  const [from, to] = [source, target].map(centreOf);
  from[1 - axis] = to[1 - axis] += noc === 0 ? -4 : 4;
  const step = target[axis] - source[axis];
  const stub = (length) => `${axis ? "v" : "h"}${length}`;
  const outwards = (-Math.sign(step) * PITCH[axis]) / 2;
  const d = Math.abs(step) === 1 ? `M${from}L${to}` : `M${from}${stub(outwards)}M${to}${stub(-outwards)}`;
  const path = shape("path", { class: "link", d, style: `stroke:${heat(load)};stroke-width:${2 + 4 * load}` });
  return withTip(path, () => [
    `NoC ${noc}, router (${source.join(", ")}) to (${target.join(", ")})`,
    `carries data for ${percent(load)} of the launch`,
  ]);
}

function bankShapes(bank, index) {
  const routers = new Map(bank.routers.map((router) => [String(router), router]));
  return [...routers.values()].flatMap((router) => {
    const cell = cellAt(router, { class: "bank", rx: CELL[1] / 2, style: `fill:${heat(bank.load)}` });
    const tip = [`DRAM bank ${index}`, `${bytesText(bank.bytes)}, ${percent(bank.load)} of what it can do`];
    return [withTip(cell, () => tip), labelAt(router, bank.load)];
  });
}

function coreShapes(node, index) {
  const { tracks, threads, processors, cycles } = view.launch;
  const loads = tracks.flatMap((track, number) =>
    track.node === index ? [[threads[track.thread], processors[number].busy / Math.max(cycles, 1)]] : [],
  );
  const most = Math.max(...loads.map(([, load]) => load));
  const cell = cellAt(node.router, {
    class: index === view.node ? "core chosen" : "core",
    style: `fill:${heat(most)}`,
  });
  cell.onclick = () => update({ node: index });
  const tip = [
    `${nodeName(node)}, router (${node.router.join(", ")})`,
    ...loads.map(([thread, load]) => `${thread.role}: ${percent(load)} busy`),
  ];
  return [withTip(cell, () => tip), labelAt(node.router, most)];
}

/** 0 shows both networks. */
let shownNetwork = 0;

function drawMap() {
  byId("chip").hidden = Boolean(view.launch.bundles);
  byId("verdict").classList.toggle("wide", byId("chip").hidden);
  const { size, workers, nodes, banks, links } = view.launch;
  tabs(byId("networks"), ["Both", "NoC 0", "NoC 1"], shownNetwork, (index) => {
    shownNetwork = index;
    drawMap();
  });
  byId("map").setAttribute("viewBox", `0 0 ${size[0] * PITCH[0]} ${size[1] * PITCH[1]}`);
  fill(byId("map"), [
    ...links.filter(({ noc }) => shownNetwork === 0 || noc === shownNetwork - 1).map(linkShape),
    ...workers.map((router) => cellAt(router, { style: "fill:var(--inset);stroke:var(--cold)" })),
    ...banks.flatMap(bankShapes),
    ...nodes.flatMap(coreShapes),
  ]);
}

watch("node", drawMap);
