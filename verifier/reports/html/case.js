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

const copyLabels = new Map(); // of the button that was last pressed

function copyButton(label, words, line) {
  const button = make("button", "copy", label);
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    for (const [other, before] of copyLabels) other.textContent = before;
    copyLabels.clear();
    copyLabels.set(button, label);
    try {
      await navigator.clipboard.writeText(words);
      button.textContent = "Copied";
    } catch {
      // A page that is served without HTTPS has no clipboard.
      line.hidden = false;
      getSelection().selectAllChildren(line);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected: now copy it";
    }
  });
  return button;
}

function drawCommand(label, command) {
  const line = make("code", "", command);
  return make("p", "command", copyButton(label, command, line), " ", line);
}

function drawLink(address) {
  const paragraph = drawCommand("Copy a link to this case", new URL(address, location.href).href);
  paragraph.lastChild.hidden = true;
  return paragraph;
}

// A line would otherwise break at the sign of an exponent.
function drawMessage(message) {
  const pieces = message.split(/(-?\b\d+(?:\.\d+)?e[-+]\d+\b)/);
  return make("pre", "", ...pieces.map((piece, at) => (at % 2 ? make("span", "number", piece) : piece)));
}

function quotedForShell(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

function drawResult(run, index) {
  const title = make("strong", "", `${run.name}: ${verdictOf(run, index).words}`);
  if (!run.results[index]) return make("div", "detail", title);
  const [, text, ...picture] = run.results[index];
  const commands = [drawCommand("Copy rerun command", `${run.rerun} ${quotedForShell(cases[index][0])}`)];
  if (run.reproducers[index]) commands.push(drawCommand("Copy the small case's command", run.reproducers[index]));
  const drawn = picture.length ? drawPicture(...picture) : [];
  return make("div", "detail", title, ...commands, drawMessage(run.texts[text]), ...drawn);
}

// The backends that the reader asked about come first, and among them the worst.
function drawDetails(index, asked, address) {
  const rank = (run) => gravityOf(run, index) - (asked.includes(run) ? 10 : 0);
  const ordered = [...runs].sort((first, second) => rank(first) - rank(second));
  const tags = make("p", "faint", `Tags: ${cases[index][3] || "none"}`);
  return [...ordered.map((run) => drawResult(run, index)), tags, drawLink(address)];
}

function drawCase(index) {
  const chips = runs.map((run) => {
    const { state, words } = verdictOf(run, index);
    return make("span", `chip ${state}`, runs.length > 1 ? `${run.name}: ${words}` : words);
  });
  return make("details", "", make("summary", "", ...chips, " ", make("code", "", cases[index][0])));
}
