// Chooses the launch that the panels show: at first, the longest, and on a mesh its slowest chip.

function showLaunch(index, chip) {
  byId("launches").selectedIndex = index;
  const whole = run.launches[index];
  const shownChip = chip ?? whole.mesh?.chips.findIndex(({ cycles }) => cycles === whole.cycles) ?? 0;
  const launch = { ...readData(`launch-${index}${shownChip ? `-${shownChip}` : ""}`), ...whole, shownChip };
  update({ launch, node: 0, line: null, range: [0, Math.max(launch.cycles, SHORTEST_RANGE)] });
}

document.title = `${run.title} · Tilewright`;
byId("title").textContent = run.title;
byId("failure").hidden = !run.failure;
byId("failure").textContent = `The script failed:\n${run.failure}`;
byId("nothing").hidden = run.launches.length > 0;
byId("chooser").hidden = document.querySelector("main").hidden = run.launches.length === 0;

const launchOption = ({ name, cycles }, i) =>
  new Option(`${i + 1} of ${run.launches.length}: ${name}, ${counted(cycles, "cycle")}`);
fill(byId("launches"), run.launches.map(launchOption));
byId("launches").onchange = ({ target }) => showLaunch(target.selectedIndex);

function operationRow({ name, cycles, operation }, i) {
  const cells = operation
    ? [operation.name, operation.device, operation.attributes, operation.hit ? "hit" : "miss"]
    : [name, "", "", ""];
  const line = row("td", [...cells, grouped(cycles), operation?.ideal ? grouped(operation.ideal) : ""]);
  line.onclick = () => showLaunch(i);
  return line;
}

byId("operations").hidden = !run.launches.some(({ operation }) => operation);
fill(byId("operation-table"), [
  row("th", ["Operation", "Launch", "Attributes", "Cache", "Cycles", "Ideal"]),
  ...run.launches.map(operationRow),
]);
if (run.launches.length > 0)
  showLaunch(run.launches.reduce((best, { cycles }, i) => (cycles > run.launches[best].cycles ? i : best), 0));
