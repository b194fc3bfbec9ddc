// What all panels share. The scripts of this folder are joined into one, in the order that Page.cpp
// gives. Text from a report only ever becomes a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);
const run = readData("run");

/** What is shown. Panels change it with `update`, and follow it with `watch`. */
const view = { launch: null, node: 0, range: [0, 1], line: null };
const watchers = { launch: [], node: [], range: [], line: [] };

function watch(key, watcher) {
  watchers[key].push(watcher);
}

function update(changes) {
  Object.assign(view, changes);
  for (const key in watchers) if (key in changes) watchers[key].forEach((watcher) => watcher());
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Unlike spreading them into one call, this takes any number of children. */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
  return parent;
}

const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

function tabs(parent, labels, chosen, choose) {
  const button = (label, index) =>
    element("button", { ariaPressed: index === chosen, onclick: () => choose(index) }, label);
  fill(parent, labels.map(button));
}

const numberFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const grouped = (number) => numberFormat.format(number);
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const nodeName = (node) => `node (${node.at.join(", ")})`;
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const sourceOf = (line) => (run.texts[line.text][line.line - 1] ?? "").trim();
const isSameLine = (a, b) => a.text === b.text && a.line === b.line && a.file === b.file;

function bytesText(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 3);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB"][power]}`;
}

/** The first index at which the sorted `values` exceed `value`. */
function upperBound(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** One field of a flat list of records. With `origin`, each value counts from the one before. */
function column(list, stride, field, origin) {
  const values = new Float64Array(list.length / stride);
  let total = origin ?? 0;
  for (let i = 0; i < values.length; i++) {
    const value = list[i * stride + field];
    values[i] = origin === undefined ? value : (total += value);
  }
  return values;
}

const STATE_LABELS = {
  busy: "busy",
  room: "waits for room",
  data: "waits for data",
  read: "waits for reads",
  write: "waits for writes",
  network: "waits for the network",
  signal: "waits for a signal",
  engine: "waits for another engine",
};

/** The name of the style's variable. */
function stateColour(state, thread) {
  if (state !== 0) return run.states[state];
  return thread.movesData ? "mover" : "engine-busy";
}

const styles = getComputedStyle(document.documentElement);
const colour = (name) => styles.getPropertyValue(`--${name}`).trim();
const swatch = (name) => element("i", { className: "swatch", style: `background:var(--${name})` });

function heat(load) {
  const [from, to, part] = load < 0.5 ? ["cold", "warm", 2 * load] : ["warm", "hot", 2 * load - 1];
  return `color-mix(in srgb, var(--${to}) ${100 * Math.min(part, 1)}%, var(--${from}))`;
}

/** `parts` are pairs of a share and a CSS colour. */
function meter(parts) {
  const piece = ([share, paint]) => element("i", { style: `width:${100 * share}%;background:${paint}` });
  return element("span", { className: "meter" }, ...parts.map(piece));
}

function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  fill(tip, lines.map((line) => element("div", {}, ...[line].flat())));
  const room = document.documentElement.clientWidth;
  tip.style.left = "0";
  tip.style.left = `${clamp(event.clientX + 14, 0, room - tip.offsetWidth - 4)}px`;
  const fitsBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = `${event.clientY + (fitsBelow ? 18 : -10 - tip.offsetHeight)}px`;
}

/** `describe` gives the lines of the tip, or null. */
function withTip(node, describe) {
  node.addEventListener("pointermove", (event) => showTip(event, describe(event)));
  node.addEventListener("pointerleave", (event) => showTip(event, null));
  return node;
}

/** Clears a canvas, and returns a context that counts in CSS pixels. */
function prepare(canvas, width, height) {
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/** Calls `draw` before the next frame, once however often it is asked for. */
function oncePerFrame(draw) {
  let due = false;
  const request = () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      if (view.launch) draw();
    });
  };
  addEventListener("resize", request);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", request);
  return request;
}

/**
 * Calls `add(pixel, part)` for each pixel of `width` that the stretch from `from` to `to` touches.
 * Summing such parts gives a true picture however many events share a pixel.
 */
function spread(from, to, width, add) {
  const end = Math.min(to, width);
  for (let at = Math.max(from, 0); at < end; ) {
    const pixel = Math.floor(at);
    const next = Math.min(pixel + 1, end);
    add(pixel, next - at);
    at = next;
  }
}
