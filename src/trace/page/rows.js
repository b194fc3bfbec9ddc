// The rows of the timeline. Each holds intervals that do not overlap, in order of time, as typed
// arrays that are decoded when the row is first seen. A row has:
//   begins, ends   the intervals
//   paints         names of colours, and `paintOf(i)`, an index into them
//   textOf(i)      what is written on an interval that is wide enough
//   describe(i)    the lines of its tip
//   lineOf(i)      its line of source, for a row that has any

const lengthText = (begin, end) =>
  `${counted(end - begin, "cycle")}, from ${grouped(begin)} to ${grouped(end)}`;

function spanRow(launch, track) {
  const thread = launch.threads[track.thread];
  const ends = column(track.spans, 3, 0, track.begin);
  const begins = ends.map((_, i) => (i ? ends[i - 1] : track.begin));
  const lineOf = (i) => track.spans[3 * i + 1];
  const stateOf = (i) => track.spans[3 * i + 2] % run.states.length;

  function activity(i) {
    const state = run.states[stateOf(i)];
    const subject = Math.floor(track.spans[3 * i + 2] / run.states.length);
    if (state === "engine") return `waits for the ${launch.threads[subject].role}`;
    if (state !== "room" && state !== "data") return STATE_LABELS[state];
    return `${STATE_LABELS[state]} in ${launch.buffers[subject].name}`;
  }

  return {
    begins,
    ends,
    lineOf,
    paints: run.states.map((_, state) => stateColour(state, thread)),
    paintOf: stateOf,
    textOf: (i) => (stateOf(i) ? activity(i) : sourceOf(launch.lines[lineOf(i)])),
    describe(i) {
      const line = launch.lines[lineOf(i)];
      return [
        [swatch(stateColour(stateOf(i), thread)), `The ${thread.role} ${stateOf(i) ? "" : "is "}${activity(i)}`],
        lengthText(begins[i], ends[i]),
        `${thread.processor} of ${nodeName(launch.nodes[track.node])}, kernel ${line.kernel}`,
        [`${fileName(line.file)}:${line.line} `, element("code", {}, sourceOf(line))],
      ];
    },
  };
}

function zoneRow(launch, track, depth) {
  const starts = column(track.zones, 4, 0, 0);
  const chosen = Uint32Array.from(starts.keys()).filter((i) => track.zones[4 * i + 3] === depth);
  const begins = Float64Array.from(chosen, (i) => starts[i]);
  const ends = Float64Array.from(chosen, (i) => starts[i] + track.zones[4 * i + 1]);
  const textOf = (i) => launch.zoneNames[track.zones[4 * chosen[i] + 2]];
  const describe = (i) => [textOf(i), lengthText(begins[i], ends[i])];
  return { begins, ends, paints: ["zone"], paintOf: () => 0, textOf, describe };
}

function burstRow(track) {
  const begins = column(track.bursts, 5, 0, 0);
  const ends = begins.map((begin, i) => begin + track.bursts[5 * i + 1]);
  function describe(i) {
    const [transfers, read, written] = track.bursts.slice(5 * i + 2, 5 * i + 5);
    return [
      `${counted(transfers, "transfer")} in flight`,
      `${bytesText(read)} read, ${bytesText(written)} written`,
      lengthText(begins[i], ends[i]),
    ];
  }
  return { begins, ends, paints: ["burst"], paintOf: () => 0, textOf: () => "", describe };
}

function packetRow({ spans, to }) {
  const begins = column(spans, 4, 0, 0);
  const ends = begins.map((begin, i) => begin + spans[4 * i + 1]);
  const textOf = (i) => `from chip ${spans[4 * i + 3]}`;
  const describe = (i) => [
    `A packet ${textOf(i)} crosses to chip ${to}`,
    `${bytesText(spans[4 * i + 2])} of payload`,
    lengthText(begins[i], ends[i]),
  ];
  return { begins, ends, paints: ["burst"], paintOf: () => 0, textOf, describe };
}

/** All rows, each with its place and its label. A node's heading has no `data`. */
function layOutRows(launch) {
  const rows = [];
  let top = 0;
  function add(height, labels, make) {
    let data;
    rows.push({ top, height, ...labels, data: make && (() => (data ??= make())) });
    top += height;
  }

  if (launch.ethernet.length) add(22, { label: "Ethernet" });
  for (const link of launch.ethernet) {
    const busy = percent(Math.min(link.busy / Math.max(launch.cycles, 1), 1));
    add(17, { label: link.name, remark: `${busy} busy` }, () => packetRow(link));
  }
  launch.tracks.forEach((track, index) => {
    const { node, zones } = track;
    const thread = launch.threads[track.thread];
    if (launch.tracks[index - 1]?.node !== node) add(22, { node, label: nodeName(launch.nodes[node]) });
    const busy = percent(launch.processors[index].busy / Math.max(launch.cycles, 1));
    add(17, { node, label: thread.role, remark: `${busy} busy` }, () => spanRow(launch, track));
    let depths = 0;
    for (let i = 3; i < zones.length; i += 4) depths = Math.max(depths, zones[i] + 1);
    for (let depth = 0; depth < depths; depth++)
      add(15, { node, remark: depth ? "" : "zones" }, () => zoneRow(launch, track, depth));
    if (track.bursts.length) add(6, { node }, () => burstRow(track));
  });
  return rows;
}
