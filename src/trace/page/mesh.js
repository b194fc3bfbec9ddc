// A launch on several chips: the mesh with the loads of its links, and the choice of a chip.

const CHIP_PITCH = 96;
const CHIP_SIDE = 52;
const STEPS = { east: [1, 0], west: [-1, 0], north: [0, -1], south: [0, 1] };

const chipCentre = (mesh, place) =>
  [place % mesh.columns, Math.floor(place / mesh.columns)].map((at) => (at + 0.8) * CHIP_PITCH);

/** An arrow from the chip's edge, to the right of those that come the other way. */
function ethernetShape(mesh, { source, target, direction, link, load, bytes, packets }) {
  const [dx, dy] = STEPS[direction];
  const [x, y] = chipCentre(mesh, mesh.chips.find(({ device }) => device === source).place);
  const aside = 4 + 6 * link;
  const at = (along, off = 0) => [x + dx * along - dy * (aside + off), y + dy * along + dx * (aside + off)];
  const tip = CHIP_PITCH - CHIP_SIDE / 2 - 3;
  const d = `M${at(CHIP_SIDE / 2)}L${at(tip)}L${at(tip - 6, 3)}`;
  const style = `stroke:${heat(Math.max(load, 0.1))};stroke-width:${2 + 2 * load}`;
  return withTip(shape("path", { class: "link", d, style }), () => [
    `Link ${link} from chip ${source} ${direction} to chip ${target}`,
    `carries ${bytesText(bytes)} in ${counted(packets, "packet")}, for ${percent(load)} of the launch`,
  ]);
}

function chipShapes(mesh, { device, place, cycles }, index) {
  const [x, y] = chipCentre(mesh, place);
  const share = cycles / Math.max(view.launch.cycles, 1);
  const cell = shape("rect", {
    x: x - CHIP_SIDE / 2,
    y: y - CHIP_SIDE / 2,
    width: CHIP_SIDE,
    height: CHIP_SIDE,
    rx: 6,
    class: index === view.launch.shownChip ? "core chosen" : "core",
    style: `fill:${heat(share / 2)}`,
  });
  cell.onclick = () => showLaunch(byId("launches").selectedIndex, index);
  return [
    withTip(cell, () => [`Chip ${device}`, `ends after ${counted(cycles, "cycle")}`]),
    shape("text", { x, y: y - 3 }, `chip ${device}`),
    shape("text", { x, y: y + 11 }, percent(share)),
  ];
}

watch("launch", () => {
  const { mesh, shownChip } = view.launch;
  byId("mesh").hidden = !mesh;
  byId("verdict-title").textContent = mesh ? `Chip ${mesh.chips[shownChip].device} alone` : "Verdict";
  if (!mesh) return;
  byId("mesh-headline").textContent = mesh.verdict.headline;
  byId("mesh-reason").textContent = mesh.verdict.reason;
  fill(byId("mesh-advice"), mesh.verdict.advice.map((advice) => element("li", {}, advice)));

  const option = ({ device, cycles }) => new Option(`chip ${device}, ${counted(cycles, "cycle")}`);
  fill(byId("chips"), mesh.chips.map(option)).selectedIndex = shownChip;
  byId("chips").onchange = ({ target }) => showLaunch(byId("launches").selectedIndex, target.selectedIndex);

  const linkRow = ({ source, target, direction, link, load, bytes, packets }) =>
    row("td", [percent(load), bytesText(bytes), grouped(packets), `chip ${source} to ${target}, ${direction} ${link}`]);
  byId("link-table").parentElement.hidden = mesh.links.length === 0;
  fill(byId("link-table"), [row("th", ["Busy", "Payload", "Packets", "Link"]), ...mesh.links.map(linkRow)]);

  const [width, height] = [mesh.columns, mesh.rows].map((count) => (count + 0.6) * CHIP_PITCH);
  byId("mesh-map").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("mesh-map").style.maxHeight = `${Math.min(1.2 * height, 620)}px`;
  fill(byId("mesh-map"), [
    ...mesh.links.map((link) => ethernetShape(mesh, link)),
    ...mesh.chips.flatMap((chip, index) => chipShapes(mesh, chip, index)),
  ]);
});
