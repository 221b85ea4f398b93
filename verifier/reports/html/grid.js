// The grid of operators and types. It is one stop for the Tab key, and the arrows move within it.

const gridViews = new Map(); // for each link, the cases that it stands for
let gridShow = null;

// A cell keeps the outcome that is chosen.
function pointGridAt(show) {
  if (show === gridShow) return;
  gridShow = show;
  for (const [link, view] of gridViews) link.href = addressOf({ ...view, show });
}

function gridLink(view, name, ...children) {
  const link = make("a", "", ...children);
  gridViews.set(link, view);
  link.tabIndex = -1;
  link.title = name;
  link.setAttribute("aria-label", name);
  return link;
}

function drawCell(run, op, type, indices) {
  const counts = new Map();
  for (const index of indices) {
    const { state } = verdictOf(run, index);
    counts.set(state, (counts.get(state) || 0) + 1);
  }
  const states = [...STATES.keys()].filter((state) => counts.has(state));
  if (!states.length) return make("td", "");
  const chips = states.map((state) => make("span", `chip ${state}`, counted(counts.get(state))));
  const words = states.map((state) => `${counted(counts.get(state))} ${STATES.get(state)}`);
  const name = `${op} ${type} on ${run.name}: ${words.join(", ")}`;
  return make("td", "", gridLink({ op, type, backend: backendOf(run) }, name, ...chips));
}

function drawGrid() {
  const rows = new Map();
  cases.forEach(([, op], index) => {
    const row = rows.get(op) || rows.set(op, new Map()).get(op);
    for (const type of typesOf(index)) listIn(row, type).push(index);
  });
  const used = new Set([...rows.values()].flatMap((row) => [...row.keys()]));
  const columns = [...new Set([...types, ...used])].filter((type) => used.has(type));
  const heads = ["Operator", ...columns].map((name) => make("th", "", name));
  const grid = byId("grid");
  grid.append(make("thead", "", make("tr", "", ...heads)));
  for (const op of [...rows.keys()].sort()) {
    const lines = runs.map((run, number) => {
      const name = number ? [] : [gridLink({ op }, op, op)];
      const backend = runs.length > 1 ? [make("div", "faint", run.name)] : [];
      const cells = columns.map((type) => drawCell(run, op, type, rows.get(op).get(type) || []));
      return make("tr", "", make("th", "", ...name, ...backend), ...cells);
    });
    grid.append(make("tbody", "", ...lines));
  }
  grid.querySelector("a")?.removeAttribute("tabindex");
  grid.addEventListener("keydown", moveInGrid);
  const frame = byId("frame");
  new ResizeObserver(() => (byId("wider").hidden = frame.scrollWidth <= frame.clientWidth)).observe(frame);
}

function moveInGrid(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  let cell = event.target.closest("td, th");
  do {
    cell = byId("grid").rows[cell.parentElement.rowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
  } while (cell && !cell.querySelector("a"));
  if (!cell) return;
  makeTabStop(cell.querySelector("a"));
  cell.querySelector("a").focus();
}

function makeTabStop(link) {
  byId("grid").querySelector("a:not([tabindex])").tabIndex = -1;
  link.removeAttribute("tabindex");
}
