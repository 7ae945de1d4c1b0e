// The charts, as SVG.

const WIDTH = 640;
const MOST_PAIRS = 60;
const MARKS = { split: ["▲", "#1a7f4b"], merge: ["▼", "#c2571a"], drop: ["×", "#b3261e"] };

function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const node = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function clear(svg, height, width = WIDTH) {
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
}

// A group that stands for a class: it fades, names itself, and highlights on a click.
function classGroup(svg, item) {
  const group = add(svg, "g", { class: isFaded(item.value) ? "clickable faded" : "clickable" });
  add(group, "title", {}, caption(item));
  group.onclick = () => toggleHighlight(item.value);
  return group;
}

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const extremes = (values) => [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);

function roundTicks(low, high, smallestStep = 0) {
  const rough = (high - low || Math.abs(high) || 1) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max([1, 2, 5, 10].find((n) => n * power >= rough) * power, smallestStep);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, i) => (first + i) * step);
}

// Draws level rules with their figures, and returns the vertical scale.
function verticalAxis(svg, ticks, left, right, top, bottom) {
  const y = scale(ticks[0], ticks.at(-1), bottom, top);
  for (const tick of ticks) {
    add(svg, "line", { class: "rule", x1: left, x2: right, y1: y(tick), y2: y(tick) });
    const figure = tick.toLocaleString("en-US", { maximumSignificantDigits: 6 });
    add(svg, "text", { x: left - 6, y: y(tick), "text-anchor": "end" }, figure);
  }
  return y;
}

function drawSignatures(svg) {
  const [left, right, bottom] = [56, WIDTH - 30, 372];
  clear(svg, bottom + 28);
  const reach = data.spectra.flatMap(({ value, mean, std }) =>
    highlighted.includes(value) ? mean.flatMap((m, i) => [m - std[i], m + std[i]]) : mean,
  );
  const y = verticalAxis(svg, roundTicks(...extremes(reach)), left, right, 10, bottom);
  const count = data.bands.length;
  const x = count > 1 ? scale(0, count - 1, left + 14, right) : () => WIDTH / 2;
  data.bands.forEach((name, i) => {
    if (i % Math.ceil(count / (count > 13 ? 10 : 13))) return;
    add(svg, "text", { x: x(i), y: bottom + 16, "text-anchor": "middle" }, shortened(name, 11));
  });
  for (const { value, mean, std } of data.spectra) {
    const item = classes.get(value);
    const group = classGroup(svg, item);
    const line = (sign) => mean.map((m, i) => [x(i), y(m + sign * std[i])]);
    if (highlighted.includes(value)) {
      const points = [...line(1), ...line(-1).reverse()];
      add(group, "polygon", { points, fill: item.color, stroke: item.color, opacity: 0.3 });
    }
    add(group, "polyline", { points: line(0), stroke: item.color, "stroke-width": 2 });
    for (const [cx, cy] of count <= 20 ? line(0) : []) {
      add(group, "circle", { cx, cy, r: 3, fill: item.color, stroke: "#0004", "stroke-width": 0.5 });
    }
  }
}

function drawDendrogram(svg) {
  const { order, joins } = data.tree;
  const pitch = Math.min(Math.max(390 / order.length, 16), 44);
  clear(svg, pitch * order.length + 4);
  const x = scale(0, joins.at(-1)[2], 220, WIDTH - 10);
  const nodes = [];
  order.forEach((index, place) => {
    const item = classes.get(data.spectra[index].value);
    const group = classGroup(svg, item);
    const y = (place + 0.5) * pitch;
    nodes[index] = [x(0), y];
    add(group, "text", { class: "ink", x: 200, y, "text-anchor": "end" }, shortened(caption(item), 30));
    add(group, "rect", { x: 206, y: y - 6, width: 12, height: 12, rx: 2, fill: item.color, stroke: "#0003" });
  });
  for (const [first, second, distance] of joins) {
    const [a, b] = [nodes[first], nodes[second]];
    add(svg, "path", { d: `M${a} H${x(distance)} V${b[1]} H${b[0]}`, stroke: "#5f6b7a" });
    nodes.push([x(distance), (a[1] + b[1]) / 2]);
  }
}

const pairs = (data.separability ?? []).flatMap((row, i) =>
  row.map((distance, j) => ({ distance, i, j, a: data.classes[j], b: data.classes[i] })),
);

// The cells never change, and there may be thousands: only the margins follow the legend.
function startSeparability(svg) {
  const count = data.classes.length;
  const cell = Math.min((WIDTH - 44) / (count - 1), 56);
  const bottom = cell * (count - 1);
  clear(svg, bottom + 36);
  for (const pair of pairs) {
    const { distance, i, j, a, b } = pair;
    const [x, y] = [40 + j * cell, (i - 1) * cell];
    const overlap = distance === null ? 0 : Math.min(2 - distance, 1);
    const fill = distance === null ? "white" : `hsl(18 ${20 + 65 * overlap ** 0.3}% ${96 - 56 * overlap}%)`;
    const box = add(svg, "rect", { class: "clickable", x, y, width: cell * 0.95, height: cell * 0.95, fill });
    box.onclick = () => toggleHighlight(a.value, b.value);
    box.onpointerenter = () => {
      box.replaceChildren();
      add(box, "title", {}, `${caption(a)}\n${caption(b)}\n${distance ?? "Too few pixels"}`);
    };
    if (cell < 24) continue;
    const style = `pointer-events: none; font-size: ${Math.min(cell * 0.36, 12)}px; fill: ${overlap > 0.65 ? "white" : ""}`;
    const middle = { x: x + cell * 0.475, y: y + cell / 2, "text-anchor": "middle", style };
    add(svg, "text", middle, distance?.toFixed(2) ?? "–");
  }
  const margins = add(svg, "g", { "font-size": Math.min(Math.max(cell * 0.75, 7), 11) });
  addView(() => {
    margins.replaceChildren();
    data.classes.forEach((item, i) => {
      const group = classGroup(margins, item);
      const label = i % Math.ceil(9 / cell) ? "" : item.value;
      const [x, y, side] = [40 + i * cell, (i - 1) * cell, cell * 0.95];
      if (i > 0) {
        add(group, "rect", { x: 28, y, width: 9, height: side, fill: item.color });
        add(group, "text", { x: 24, y: y + cell / 2, "text-anchor": "end" }, label);
      }
      if (i < count - 1) {
        add(group, "rect", { x, y: bottom + 2, width: side, height: 9, fill: item.color });
        add(group, "text", { x: x + cell / 2, y: bottom + 22, "text-anchor": "middle" }, label);
      }
    });
  });
}

function drawPairs(table) {
  const body = table.tBodies[0];
  body.replaceChildren();
  const close = pairs.filter(({ distance }) => distance !== null && distance < data.worthMerging);
  close.sort((p, q) => p.distance - q.distance);
  for (const { distance, a, b } of close.slice(0, MOST_PAIRS)) {
    const row = add(body, "tr", { class: isHighlighted(a.value, b.value) ? "highlighted" : "" });
    row.onclick = () => toggleHighlight(a.value, b.value);
    for (const item of [a, b]) {
      const cell = add(row, "td", { class: "text" });
      add(cell, "span", { class: "chip" }).style.background = item.color;
      cell.append(caption(item));
    }
    add(row, "td", {}, distance.toFixed(2));
    const button = add(add(row, "td"), "button", {}, a.name === b.name ? "Merged" : "Merge");
    button.disabled = a.name === b.name;
    button.onclick = (event) => {
      event.stopPropagation();
      merge(a, b);
    };
  }
  const rest = close.length - MOST_PAIRS;
  const note = rest > 0 ? `${rest} more pairs overlap less.` : close.length ? "" : "No pair overlaps that much.";
  if (note) add(add(body, "tr"), "td", { class: "text", colspan: 4 }, note);
}

function drawHistory(parent, key, title) {
  const svg = add(parent, "svg", { role: "img", "aria-label": title });
  const [left, right, bottom] = [62, 405, 180];
  clear(svg, bottom + 38, 420);
  add(svg, "text", { class: "ink", x: left, y: 9 }, title);
  const ticks = roundTicks(0, extremes(data.history.map((step) => step[key]))[1], key === "classes" ? 1 : 0);
  const y = verticalAxis(svg, ticks, left, right, 28, bottom);
  const last = data.history.at(-1).number;
  const x = scale(1, last, left + 6, right);
  for (const tick of new Set([1, ...roundTicks(1, last, 1)].filter((n) => n >= 1 && n <= last))) {
    add(svg, "text", { x: x(tick), y: bottom + 13, "text-anchor": "middle" }, tick);
  }
  add(svg, "text", { x: (left + right) / 2, y: bottom + 30, "text-anchor": "middle" }, "Iteration");
  const known = data.history.filter((step) => step[key] !== null);
  const points = known.map((step) => [x(step.number), y(step[key])]);
  add(svg, "polyline", { points, stroke: "#1d5fa8", "stroke-width": 1.5 });
  for (const [cx, cy] of points) add(svg, "circle", { cx, cy, r: 2, fill: "#1d5fa8" });
  if (key !== "classes") return;
  Object.entries(MARKS).forEach(([kind, [mark, color]], place) => {
    const style = { style: `fill: ${color}`, "text-anchor": "middle" };
    add(svg, "text", { x: right - 140 + 60 * place, y: 9, ...style }, `${mark} ${kind}`);
    data.history.forEach((step, i) => {
      if (step.events[kind]) add(svg, "text", { x: points[i][0], y: points[i][1] + 10 * (place + 1), ...style }, mark);
    });
  });
}

const charts = { signatures: drawSignatures, dendrogram: drawDendrogram, pairs: drawPairs };
for (const [id, draw] of Object.entries(charts)) {
  if (byId(id)) addView(() => draw(byId(id)));
}
if (data.separability) startSeparability(byId("separability"));
if (data.history.length) {
  const titles = { classes: "Classes", inertia: "Inertia, in scaled units", changed: "Labels changed, %" };
  for (const [key, title] of Object.entries(titles)) drawHistory(byId("convergence"), key, title);
}
