// The list of cases. The address holds all that is chosen, so a reload, a link and Back restore it.

const PAGE = 50;
const SILENT = new Set(["not run", "unsupported", "unjudged", "unanswered", "accepted", "inconclusive"]);
const VIEWS = new Map([
  ["all", () => true],
  ["failing the gate", (verdicts) => verdicts.some(({ state }) => state === "fail")],
  ["known failures", (verdicts) => verdicts.some(({ state }) => state === "known")],
]);
const TITLE = document.title;
let view = {}; // cause, op, type, search, show and case
let matches = [];
let next = 0; // in matches, the first that is not yet drawn
let searchable = null;

function disagree(verdicts) {
  return new Set(verdicts.map(({ outcome }) => outcome).filter((each) => !SILENT.has(each))).size > 1;
}

function chosenCause() {
  const [run, position] = (view.cause || "").split(".").map(Number);
  return view.cause && runs[run]?.causes[position];
}

function globMatcher(glob) {
  const escaped = glob.replace(/[.+^${}()|[\]\\]/g, "\\$&").replaceAll("?", ".");
  // A piece is matched at its first place and never again, so that no glob can take long.
  const pieces = escaped.split("*").map((piece, at, all) => {
    if (at === 0 || at === all.length - 1) return at ? `.*${piece}` : piece;
    return `(?=(.*?${piece}))\\${at}(?:)`;
  });
  const pattern = new RegExp(`^${pieces.join("")}(?:/.*)?$`);
  return (index) => pattern.test(cases[index][0]);
}

function wordMatcher(word) {
  searchable ||= runs.map((run) => run.texts.map((text) => text.toLowerCase()));
  const inRuns = runs.map((run, number) => {
    const verdicts = run.verdicts.map(([, , words]) => words.includes(word));
    const texts = searchable[number].map((text) => text.includes(word));
    return (index) => run.results[index] && (verdicts[run.results[index][0]] || texts[run.results[index][1]]);
  });
  const isGlob = /[*?]/.test(word) ? globMatcher(word) : () => false;
  return (index) =>
    cases[index][0].includes(word) ||
    cases[index][3].includes(word) ||
    isGlob(index) ||
    inRuns.some((has) => has(index));
}

function matchingCases() {
  const tests = (view.search || "").toLowerCase().split(/\s+/).filter(Boolean).map(wordMatcher);
  const isShown = VIEWS.get(view.show) || VIEWS.get("all");
  const states = [...STATES.keys()];
  const worstFirst = states.map(() => []);
  const cause = chosenCause();
  for (const index of cause ? cause[1] : cases.keys()) {
    const [, op, type] = cases[index];
    if ((view.op && op !== view.op) || (view.type && type !== view.type)) continue;
    const verdicts = runs.map((run) => verdictOf(run, index));
    if (isShown(verdicts) && tests.every((test) => test(index))) {
      const worst = states.findIndex((state) => verdicts.some((each) => each.state === state));
      worstFirst[cause ? 0 : worst].push(index);
    }
  }
  return worstFirst.flat();
}

function addCase(index) {
  const row = drawCase(index);
  row.firstChild.addEventListener("click", (event) => {
    if (row.open) return;
    event.preventDefault();
    openCase(row, index);
    remember({ ...view, case: cases[index][0] }, "pushState");
  });
  byId("cases").append(row);
  return row;
}

function showMore() {
  const rows = matches.slice(next, (next += PAGE)).map(addCase);
  byId("more").hidden = next >= matches.length;
  return rows;
}

function scopeName() {
  return chosenCause()?.[0] || [view.op, view.type].filter(Boolean).join(" ");
}

function remember(newView, how) {
  view = newView;
  if (how && addressOf(view) !== location.hash) history[how](null, "", addressOf(view));
  document.title = [view.case || scopeName(), TITLE].filter(Boolean).join(" | ");
}

// Returns the row that it opened, if any.
function drawCases() {
  matches = matchingCases();
  const where = scopeName() ? ` in ${scopeName()}` : "";
  byId("count").textContent = `${counted(matches.length)} of ${counted(cases.length)} cases${where}`;
  const wanted = view.case ? matches.findIndex((index) => cases[index][0] === view.case) : 0;
  if (wanted < 0) byId("count").append(`. None of them is ${view.case}.`);
  if (wanted >= PAGE) matches.unshift(...matches.splice(wanted, 1));
  byId("cases").replaceChildren();
  next = 0;
  const at = wanted >= PAGE ? 0 : wanted;
  const row = showMore()[at];
  if (!row || !(view.case || scopeName() || row.querySelector(".fail"))) return null;
  openCase(row, matches[at]);
  return row;
}

function followAddress() {
  remember(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  byId("search").value = view.search || "";
  byId("show").value = VIEWS.has(view.show) ? view.show : "all";
  const row = drawCases();
  if (!Object.keys(view).length) return scrollTo(0, 0);
  byId("browser").scrollIntoView();
  (row?.firstChild || byId("search")).focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function followFilters(event) {
  const show = byId("show").value === "all" ? "" : byId("show").value;
  // A search is one step for Back, however many letters it has.
  const isTypingOn = event.target.id === "search" && view.search && !view.case;
  remember({ ...view, search: byId("search").value, show, case: "" }, isTypingOn ? "replaceState" : "pushState");
  drawCases();
}

function start() {
  for (const element of document.querySelectorAll(".scripted")) element.hidden = false;
  if (runs.length > 1) VIEWS.set("backends disagree", disagree);
  for (const name of new Set(runs.flatMap((run) => run.verdicts.map(([outcome]) => outcome)))) {
    VIEWS.set(name, (verdicts) => verdicts.some(({ outcome }) => outcome === name));
  }
  byId("show").append(...[...VIEWS.keys()].map((name) => make("option", "", name)));
  byId("filters").addEventListener("input", followFilters);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", () => showMore()[0].firstChild.focus());
  byId("skip").addEventListener("click", () => {
    byId("browser").scrollIntoView();
    byId("search").focus();
  });
  byId("clear").addEventListener("click", () => {
    byId("filters").reset();
    remember({}, "pushState");
    drawCases();
  });
  history.scrollRestoration = "manual";
  addEventListener("popstate", followAddress);
  drawGrid();
  followAddress();
}

start();
