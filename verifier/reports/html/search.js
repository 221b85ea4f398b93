// Which cases a view has. Every word of a search must hold for one and the same backend.

const DISAGREE = "backends disagree";
const SHOWN = new Map([
  ["all", () => true],
  ["failing the gate", ({ state }) => state === "fail"],
  ["known failures", ({ state }) => state === "known"],
]);
if (runs.length > 1) {
  const indices = new Set(disagreements);
  SHOWN.set(DISAGREE, (_, index) => indices.has(index));
}
for (const name of new Set(runs.flatMap((run) => run.verdicts.map(([outcome]) => outcome)))) {
  SHOWN.set(name, ({ outcome }) => outcome === name);
}

// A row words its results as "onert 0.1: wrong, new", and that must be found as it stands.
function wordsOf(text) {
  const words = text.toLowerCase().split(/\s+/);
  return words.map((word) => word.replace(/(.)[:,]$/, "$1")).filter(Boolean);
}

function namesOf(run) {
  return wordsOf(run.name).flatMap((word) => [word, word.split(":").at(-1)]);
}

function causeOf(view) {
  const [, number, position] = /^(\d+)\.(\d+)$/.exec(view.cause) || [];
  const [title, indices] = runs[number]?.causes[position] || [];
  return indices && { run: runs[number], title, indices };
}

function runsOf(view) {
  const run = runs[view.backend - 1] || causeOf(view)?.run;
  return run ? [run] : runs;
}

function globMatcher(glob) {
  const whole = glob.includes("/") ? glob : `*${glob}*`;
  const escaped = whole.replace(/[.+^${}()|[\]\\]/g, "\\$&").replaceAll("?", ".");
  // A piece is matched at its first place and never again, so that no glob can take long.
  const pieces = escaped.split("*").map((piece, at, all) => {
    if (at === 0 || at === all.length - 1) return at ? `.*${piece}` : piece;
    return `(?=(.*?${piece}))\\${at}(?:)`;
  });
  const pattern = new RegExp(`^${pieces.join("")}(?:/.*)?$`);
  return (index) => pattern.test(cases[index][0]);
}

// The name of a backend or of an outcome means just that, even if an id or a message has it too.
function wordMatcher(word, run) {
  if (runs.length > 1 && runs.some((each) => namesOf(each).includes(word))) {
    const isNamed = namesOf(run).includes(word);
    return () => isNamed;
  }
  if (outcomes.includes(word)) return (index) => verdictOf(run, index).outcome === word;
  run.searchable ||= run.texts.map((text) => text.toLowerCase());
  const verdicts = run.verdicts.map(([, , words]) => words.includes(word));
  const texts = run.searchable.map((text) => text.includes(word));
  const isGlob = /[*?]/.test(word) ? globMatcher(word) : () => false;
  return (index) =>
    cases[index][0].includes(word) ||
    cases[index][3].includes(word) ||
    isGlob(index) ||
    verdicts[run.results[index][0]] ||
    texts[run.results[index][1]];
}

function searchMatcher(search, run) {
  const words = wordsOf(search);
  const phrase = words.join(" ");
  const titles = (each) => each.causes.filter(([title]) => wordsOf(title).join(" ") === phrase);
  if (phrase && runs.some((each) => titles(each).length)) {
    const indices = new Set(titles(run).flatMap(([, found]) => found));
    return (index) => indices.has(index);
  }
  const tests = words.map((word) => wordMatcher(word, run));
  return (index) => tests.every((test) => test(index));
}

// For each case of the view, worst first, the runs in which it is one.
function matchingCases(view) {
  const isShown = SHOWN.get(view.show) || SHOWN.get("all");
  const searches = runsOf(view).map((run) => [run, searchMatcher(view.search || "", run)]);
  const worstFirst = [...STATES].map(() => []);
  const cause = causeOf(view);
  for (const index of cause ? cause.indices : cases.keys()) {
    if ((view.op && cases[index][1] !== view.op) || (view.type && !typesOf(index).includes(view.type))) continue;
    const asked = searches
      .filter(([run, isFound]) => run.results[index] && isShown(verdictOf(run, index), index) && isFound(index))
      .map(([run]) => run);
    if (!asked.length) continue;
    worstFirst[cause ? 0 : Math.min(...asked.map((run) => gravityOf(run, index)))].push({ index, asked });
  }
  return worstFirst.flat();
}

// The parts of an address that mean nothing in this report.
function strangersIn(view) {
  const isKnown = new Map([
    ["cause", () => causeOf(view)],
    ["backend", (number) => runs[number - 1]],
    ["show", (name) => SHOWN.has(name)],
    ["op", (name) => cases.some(([, op]) => op === name)],
    ["type", (name) => cases.some((_, index) => typesOf(index).includes(name))],
    ["case", (name) => cases.some(([id]) => id === name)],
    ["search", () => true],
  ]);
  const strangers = Object.entries(view).filter(([key, value]) => !isKnown.get(key)?.(value));
  return strangers.map((pair) => pair.join(" ").trim());
}
