// One case: its outcome on each backend, its rerun command, and where the wrong elements lie.

function indexOfRow(row, shape) {
  const index = [];
  for (const size of shape.slice(0, -1).reverse()) {
    index.unshift(row % size);
    row = Math.floor(row / size);
  }
  return `[${[...index, "…"].join(", ")}]`;
}

function drawPicture(shape, map, origin, axes) {
  const rows = map.split(" ");
  const size = shape.reduce((product, each) => product * each, 1);
  const shown = rows.length * rows[0].length;
  // A report of format 1 merged the elements of a large tensor, which would make right ones red.
  if (!origin && shown < size) return [];
  const [top, left] = origin || [0, 0];
  const columns = [...rows[0]].map((_, at) => make("th", "", left + at));
  const lines = rows.map((row, at) => {
    const cells = [...row].map((cell) => (cell === "x" ? make("td", "bad", "×") : make("td", "")));
    return make("tr", "", make("th", "", indexOfRow(top + at, shape)), ...cells);
  });
  const table = make("table", "picture", make("tr", "", make("th", ""), ...columns), ...lines);
  const part = shown < size ? `${shown} of the ${counted(size)} elements` : "All elements";
  const caption = `${part} of [${shape.join(", ")}], one in each cell. The wrong ones are marked ×.`;
  const where = axes.map((indices, axis) => `axis ${axis}: ${indices}`).join("; ");
  const overall = where ? [make("p", "", `Indices that have a wrong element. On ${where}.`)] : [];
  return [...overall, make("div", "sideways", table), make("p", "faint", caption)];
}

function drawCommand(command) {
  const line = make("code", "", command);
  const button = make("button", "copy", "Copy rerun command");
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // A page that is served without HTTPS has no clipboard.
      getSelection().selectAllChildren(line);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected: now copy it";
    }
  });
  return make("p", "command", button, " ", line);
}

function quotedForShell(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

function drawDetails(index) {
  const [id, , , tags] = cases[index];
  const details = runs.map((run) => {
    const title = make("strong", "", `${run.name}: ${verdictOf(run, index).words}`);
    if (!run.results[index]) return make("div", "detail", title);
    const [, text, ...picture] = run.results[index];
    const command = drawCommand(`${run.rerun} ${quotedForShell(id)}`);
    const drawn = picture.length ? drawPicture(...picture) : [];
    return make("div", "detail", title, command, make("pre", "", run.texts[text]), ...drawn);
  });
  return [...details, make("p", "faint", `Tags: ${tags || "none"}`)];
}

function drawCase(index) {
  const chips = runs.map((run) => {
    const { state, words } = verdictOf(run, index);
    return make("span", `chip ${state}`, runs.length > 1 ? `${run.name}: ${words}` : words);
  });
  return make("details", "", make("summary", "", ...chips, " ", make("code", "", cases[index][0])));
}

function openCase(row, index) {
  if (row.childElementCount === 1) row.append(...drawDetails(index));
  row.open = true;
}
