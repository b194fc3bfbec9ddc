// A kernel's source with the cycles of each line, beside the C++ that was generated from it.

/** Lines without cycles are shown within this distance of one that has some. */
const CONTEXT = 4;
const KEYWORDS =
  "as|auto|bool|break|class|const|constexpr|continue|def|elif|else|for|if|in|inline|namespace|" +
  "not|return|static|struct|template|u?int(?:\\d+_t)?|using|void|volatile|while|with";
const tokensWith = (comment) =>
  new RegExp(
    `(?<comment>${comment}.*)|(?<literal>"(?:[^"\\\\]|\\\\.)*"|\\b\\d[\\w.]*)|(?<keyword>\\b(?:${KEYWORDS})\\b)`,
    "g",
  );
const [PYTHON_TOKENS, CPP_TOKENS] = ["#", "//"].map(tokensWith);

function highlighted(text, tokens) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(tokens)) {
    const className = Object.keys(match.groups).find((kind) => match.groups[kind]);
    parts.push(text.slice(done, match.index), element("span", { className }, match[0]));
    done = match.index + match[0].length;
  }
  return fill(element("td", {}), [...parts, text.slice(done)]);
}

/** The cycles of one text's lines, by thread and state. */
class Listing {
  constructor(title, text) {
    Object.assign(this, { title, text: run.texts[text], costs: new Map() });
  }

  /** `origin` is the user's line that this one is, or comes from. */
  add(number, origin, cycles) {
    if (!this.costs.has(number)) this.costs.set(number, { origin, byThread: new Map() });
    const { byThread } = this.costs.get(number);
    const before = byThread.get(origin.thread);
    byThread.set(origin.thread, cycles.map((amount, state) => amount + (before?.[state] ?? 0)));
  }

  /** The numbers of the lines near those that have cycles. */
  nearCosts() {
    const numbers = new Set();
    for (const number of this.costs.keys())
      for (let near = number - CONTEXT; near <= number + CONTEXT; near++)
        if (near === number || (near >= 1 && near <= this.text.length)) numbers.add(near);
    return [...numbers].sort((a, b) => a - b);
  }

  table(threads, numbers) {
    const tokens = /\.(c|cc|cpp|h|hpp|s|tpcasm)$|C\+\+$/.test(this.title) ? CPP_TOKENS : PYTHON_TOKENS;
    let most = 1;
    for (const { byThread } of this.costs.values())
      for (const cycles of byThread.values()) most = Math.max(most, sum(cycles));
    const rows = [row("th", [...threads.map(({ role }) => role), "", this.title])];
    numbers.forEach((number, i) => {
      if (i > 0 && numbers[i - 1] !== number - 1) rows.push(row("td", [...threads.map(() => ""), "⋮", ""]));
      const cost = this.costs.get(number);
      const line = element(
        "tr",
        cost ? { className: "live", origin: cost.origin, onclick: () => chooseLine(cost.origin) } : {},
        ...threads.map((thread) => costCell(thread, cost?.byThread.get(thread.index), most)),
        element("td", {}, number),
        highlighted(this.text[number - 1] ?? "", tokens),
      );
      rows.push(line);
    });
    return fill(element("table", {}), rows);
  }
}

/** The bar is full for `most` cycles. */
function costCell(thread, cycles, most) {
  if (!cycles) return element("td", {});
  const states = cycles.flatMap((amount, state) => (amount ? [[amount, stateColour(state, thread), state]] : []));
  const bar = meter(states.map(([amount, paint]) => [amount / most, `var(--${paint})`]));
  const cell = element("td", { className: "cost" }, grouped(sum(cycles) / thread.tracks), bar);
  return withTip(cell, () => [
    `${percent(sum(cycles) / thread.cycles)} of the time of the ${thread.role} (${thread.processor})`,
    ...states.map(([amount, paint, state]) => [
      swatch(paint),
      `${grouped(amount / thread.tracks)} ${STATE_LABELS[run.states[state]]}`,
    ]),
  ]);
}

/** The kernel's threads, with their cycles summed over their tracks. */
function threadsOf(kernel) {
  const { threads, tracks, processors } = view.launch;
  return threads.flatMap((thread, index) => {
    const own = processors.filter((_, track) => tracks[track].thread === index);
    const totals = { index, tracks: own.length, cycles: sum(own.map(({ cycles }) => cycles)) };
    return thread.kernel === kernel ? [{ ...thread, ...totals }] : [];
  });
}

let shownKernel = -1;

function showKernel(index) {
  const { kernels, sites, lines, threads } = view.launch;
  const kernel = kernels[(shownKernel = index)];
  tabs(byId("kernels"), kernels.map(({ name }) => name), index, showKernel);
  const written = new Map();
  const generated = new Listing(view.launch.bundles ? "bundles" : "generated C++", kernel.text);
  for (const [number, codeLine, cycles] of sites) {
    const line = lines[number];
    if (threads[line.thread].kernel !== index) continue;
    if (!written.has(line.file)) written.set(line.file, new Listing(fileName(line.file), line.text));
    written.get(line.file).add(line.line, line, cycles);
    if (codeLine) generated.add(codeLine, line, cycles);
  }
  const own = threadsOf(index);
  fill(byId("written"), [...written.values()].map((listing) => listing.table(own, listing.nearCosts())));
  byId("generated").hidden = !kernel.generated;
  fill(byId("generated"), kernel.generated ? [generated.table(own, generated.text.map((_, i) => i + 1))] : []);
  markLines();
}

/** Also brings the first marked line of each pane into view, or else its first with cycles. */
function markLines(keepsPlace = false) {
  for (const pane of [byId("written"), byId("generated")]) {
    for (const line of pane.querySelectorAll(".live"))
      line.classList.toggle("marked", view.line !== null && isSameLine(line.origin, view.line));
    const first = pane.querySelector(".marked") ?? (keepsPlace ? null : pane.querySelector(".live"));
    const top = first?.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (top < 30 || top > pane.clientHeight - 60) pane.scrollTop += top - 80;
  }
}

/** Choosing the marked line again unmarks it. */
function chooseLine(line) {
  update({ line: line && view.line && isSameLine(line, view.line) ? null : line });
}

watch("launch", () => {
  const { processors, tracks, threads, kernels } = view.launch;
  byId("source").hidden = kernels.length === 0;
  if (kernels.length === 0) return;
  const work = processors.map(({ busy, stalls }) => busy + stalls.read + stalls.write + stalls.network);
  const busiest = tracks[work.indexOf(Math.max(...work))];
  showKernel(threads[busiest?.thread]?.kernel ?? 0);
});
watch("line", () => {
  const kernel = view.line ? view.launch.threads[view.line.thread].kernel : shownKernel;
  if (kernel === shownKernel) markLines(true);
  else showKernel(kernel);
});
