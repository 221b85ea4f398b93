"use strict";
// Everything from a report enters the page as a text node, never as markup.
const { cases, runs } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 100;
const STATES = ["fail", "known", "ok", "tolerated"]; // the first that occurs colours a cell
const TYPES = "bool i4 i8 i16 i32 i48 i64 f8e4m3 f8e5m2 f16 bf16 f32".split(" ");
const PASS = { outcome: "pass", state: "ok", text: "" };
const ABSENT = { outcome: "not run", state: "absent", text: "" };
const byId = (id) => document.getElementById(id);
const resultOf = (run, index) => (run.results[index] === 0 ? PASS : run.results[index] || ABSENT);

let scope = null; // the cell or cause that was clicked: a title and its cases
let matches = [];

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function link(title, indices, ...children) {
  const button = make("button", "link", ...children);
  button.title = title;
  button.addEventListener("click", () => {
    scope = { title, indices };
    byId("show").value = "all";
    filter();
    byId("browser").scrollIntoView({ block: "nearest" });
  });
  return button;
}

function drawRuns() {
  for (const run of runs) {
    const causes = run.causes.map(({ title, fails, cases: indices }) => {
      const count = make("span", `chip ${fails ? "fail" : "known"}`, indices.length);
      return make("li", "", link(title, indices, count, " ", title));
    });
    const settings = run.settings === "{}" ? [] : [make("p", "faint", run.settings)];
    const verdict = make("p", "", make("strong", "", run.verdict), " ", run.totals, ".");
    const parts = [make("h2", "", run.name), verdict, ...settings, make("ul", "", ...causes)];
    if (run.outside.length) {
      const limits = make("ul", "faint", ...run.outside.map((line) => make("li", "", line)));
      parts.push(make("details", "", make("summary", "", "Outside the target, and not run"), limits));
    }
    byId("runs").append(make("div", run.passed ? "run" : "run failed", ...parts));
  }
}

// The chart spans 1e-4 to 100 times the bound, on a logarithmic scale.
function drawLayer({ name, share, blamed }) {
  const bar = make("span", share === null || share > 1 ? "bar fail" : "bar");
  const height = share === null ? 1 : Math.min(1, Math.max(0, (Math.log10(share) + 4) / 6));
  bar.style.height = `${100 * height}%`;
  const column = make("span", blamed ? "layer blamed" : "layer", bar);
  column.title = `${name}: ${share ?? "wrong"}`;
  return column;
}

function drawModels() {
  for (const run of runs) {
    for (const { id, layers } of run.models) {
      const blamed = layers.find((layer) => layer.blamed);
      const caption =
        "The error of each layer, in the model's order, on a logarithmic scale. " +
        "The line is the layer's bound. Point at a bar for its name.";
      byId("models").append(
        make("h2", "", `${id} on ${run.name}`),
        make("p", "", blamed ? `The first layer at fault, outlined: ${blamed.name}` : ""),
        make("div", "chart", ...layers.map(drawLayer)),
        make("p", "faint", caption),
      );
    }
  }
}

function cellChip(run, indices) {
  const counts = new Map();
  for (const index of indices) {
    const { state } = resultOf(run, index);
    counts.set(state, (counts.get(state) || 0) + 1);
  }
  const state = STATES.find((each) => counts.has(each));
  return make("span", `chip ${state || "absent"}`, state ? counts.get(state) : "-");
}

function drawGrid() {
  const rows = new Map();
  cases.forEach(([, op, type], index) => {
    const row = rows.get(op) || rows.set(op, new Map()).get(op);
    (row.get(type) || row.set(type, []).get(type)).push(index);
  });
  const used = new Set(cases.map(([, , type]) => type));
  const types = [...new Set([...TYPES, ...used])].filter((type) => used.has(type));
  byId("grid").append(make("tr", "", make("th", ""), ...types.map((type) => make("th", "", type))));
  for (const op of [...rows.keys()].sort()) {
    const row = rows.get(op);
    const cells = types.map((type) => {
      const indices = row.get(type);
      if (!indices) return make("td", "");
      const chips = runs.map((run) => cellChip(run, indices));
      return make("td", "", link(`${op} ${type}`, indices, ...chips));
    });
    const name = make("th", "", link(op, [...row.values()].flat(), op));
    byId("grid").append(make("tr", "", name, ...cells));
  }
}

function drawMismatch({ map, shape }) {
  const canvas = make("canvas", "");
  const size = Math.max(8, Math.min(20, Math.floor(240 / Math.max(map.length, map[0].length))));
  canvas.width = map[0].length * size;
  canvas.height = map.length * size;
  const context = canvas.getContext("2d");
  map.forEach((row, y) =>
    [...row].forEach((cell, x) => {
      context.fillStyle = cell === "x" ? "#c4262e" : "#8886";
      context.fillRect(x * size, y * size, size - 1, size - 1);
    }),
  );
  const caption = `Wrong elements of [${shape}] in red: the last axis across, the others down.`;
  return [canvas, make("p", "faint", caption)];
}

function drawDetails(index) {
  const [id, , , tags] = cases[index];
  const details = runs.map((run) => {
    const { outcome, text, mismatch } = resultOf(run, index);
    const picture = mismatch ? drawMismatch(mismatch) : [];
    const rerun = make("pre", "faint", `${run.rerun} ${id}`);
    const title = make("strong", "", `${run.name}: ${outcome}`);
    return make("div", "detail", title, make("pre", "", text), ...picture, rerun);
  });
  return [make("p", "faint", `Tags: ${tags || "none"}`), ...details];
}

function drawCase(index) {
  const results = runs.map((run) => resultOf(run, index));
  const chips = results.map(({ state, outcome }) => make("span", `chip ${state}`, outcome));
  const id = make("span", "id", cases[index][0]);
  const row = make("details", "", make("summary", "", ...chips, " ", id));
  row.addEventListener("toggle", () => row.append(...drawDetails(index)), { once: true });
  return row;
}

function showMore() {
  const shown = byId("cases").childElementCount;
  byId("cases").append(...matches.slice(shown, shown + PAGE).map(drawCase));
  byId("more").hidden = shown + PAGE >= matches.length;
}

const VIEWS = new Map([
  ["all", () => true],
  ["failing the gate", (results) => results.some(({ state }) => state === "fail")],
  ["known failures", (results) => results.some(({ state }) => state === "known")],
  ["backends disagree", (results) => new Set(results.map(({ outcome }) => outcome)).size > 1],
]);

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const inView = VIEWS.get(byId("show").value);
  const worstFirst = STATES.map(() => []);
  for (const index of scope ? scope.indices : cases.keys()) {
    const [id, , , tags] = cases[index];
    const results = runs.map((run) => resultOf(run, index));
    if (inView(results) && words.every((word) => id.includes(word) || tags.includes(word))) {
      worstFirst[STATES.findIndex((state) => results.some((r) => r.state === state))].push(index);
    }
  }
  matches = worstFirst.flat();
  const where = scope ? ` in ${scope.title}` : "";
  byId("count").textContent = `${matches.length} of ${cases.length} cases${where}`;
  byId("cases").replaceChildren();
  showMore();
  const first = byId("cases").firstChild;
  if (first && (scope || first.querySelector(".fail"))) first.open = true;
}

function drawFilters() {
  if (runs.length < 2) VIEWS.delete("backends disagree");
  const outcomes = new Set(runs.flatMap((run) => cases.map((_, i) => resultOf(run, i).outcome)));
  for (const name of outcomes) {
    VIEWS.set(name, (results) => results.some(({ outcome }) => outcome === name));
  }
  byId("show").append(...[...VIEWS.keys()].map((name) => make("option", "", name)));
  byId("filters").addEventListener("input", filter);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", showMore);
  byId("clear").addEventListener("click", () => {
    scope = null;
    byId("filters").reset();
    filter();
  });
}

drawRuns();
drawModels();
drawGrid();
drawFilters();
filter();
