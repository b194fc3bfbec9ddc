// The verdict, and the launch's main figures.

const LOAD_LABELS = {
  dram: "Busiest DRAM bank",
  network: "Busiest link",
  compute: "Busiest compute engine",
  data_movement: "Busiest data mover",
  load: "LOAD slot",
  spu: "SPU slot",
  vpu: "VPU slot",
  store: "STORE slot",
};

/** What a TPC run shows after its time. */
function bundleFigures({ bundles, traffic, nodes, workers, chip }) {
  return {
    Waiting: percent((bundles.cycles - bundles.bundles) / Math.max(bundles.cycles, 1)),
    Bundles: grouped(bundles.bundles),
    "Only NOPs": percent(bundles.empty / Math.max(bundles.bundles, 1)),
    Boxes: grouped(bundles.boxes),
    [`Cores of ${chip}`]: `${nodes.length} of ${workers.length}`,
    "Tensors read": bytesText(traffic.dram_read.bytes),
    "Tensors written": bytesText(traffic.dram_write.bytes),
  };
}

watch("launch", () => {
  const { verdict, traffic, cycles, clockGhz, nodes, workers, chip } = view.launch;
  byId("headline").textContent = verdict.headline;
  byId("reason").textContent = verdict.reason;
  fill(byId("advice"), verdict.advice.map((advice) => element("li", {}, advice)));
  fill(
    byId("loads"),
    Object.entries(verdict.loads).flatMap(([name, load]) => [
      element("span", {}, LOAD_LABELS[name]),
      meter([[load, heat(Math.max(load, 0.2))]]),
      element("b", {}, percent(load)),
    ]),
  );

  const nanoseconds = cycles / clockGhz;
  const dram = traffic.dram_read.bytes + traffic.dram_write.bytes;
  const time = {
    Cycles: grouped(cycles),
    [`On ${chip}`]:
      nanoseconds < 1e6 ? `${(nanoseconds / 1e3).toFixed(1)} µs` : `${(nanoseconds / 1e6).toFixed(2)} ms`,
  };
  const figures = {
    Nodes: `${nodes.length} of ${workers.length}`,
    "DRAM read": bytesText(traffic.dram_read.bytes),
    "DRAM written": bytesText(traffic.dram_write.bytes),
    "DRAM rate": `${(dram / Math.max(nanoseconds, 1)).toFixed(1)} GB/s`,
    "Between nodes": bytesText(traffic.l1_read.bytes + traffic.l1_write.bytes + traffic.multicast.bytes),
  };
  fill(
    byId("figures"),
    Object.entries({ ...time, ...(view.launch.bundles ? bundleFigures(view.launch) : figures) }).map(([name, value]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, value)),
    ),
  );
});
