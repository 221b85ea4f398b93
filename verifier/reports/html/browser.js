// The list of cases. The address holds all that is chosen, so a reload, a link and Back restore it.

const PAGE = 50;
const TITLE = document.title;
let view = {}; // cause, op, type, backend, search, show and case
let matches = [];
let next = 0; // in matches, the first that is not yet drawn
let opened = []; // the ids of the open rows, the latest last

function openCase(row, { index, asked }) {
  const id = cases[index][0];
  if (row.childElementCount === 1) row.append(...drawDetails(index, asked, addressOf({ ...view, case: id })));
  row.open = true;
  opened.push(id);
}

function addCase(match) {
  const row = drawCase(match.index);
  row.firstChild.addEventListener("click", (event) => {
    event.preventDefault();
    if (row.open) {
      row.open = false;
      opened = opened.filter((id) => id !== cases[match.index][0]);
      replaceView({ ...view, case: opened.at(-1) });
    } else {
      openCase(row, match);
      pushView({ ...view, case: opened.at(-1) });
    }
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
  return causeOf(view)?.title || [view.op, view.type].filter(Boolean).join(" ");
}

function setView(newView) {
  view = Object.fromEntries(Object.entries(newView).filter(([, value]) => value));
  document.title = [view.case || scopeName(), TITLE].filter(Boolean).join(" | ");
  pointGridAt(view.show);
}

function replaceView(newView) {
  setView(newView);
  history.replaceState(history.state, "", addressOf(view));
}

function pushView(newView, state = null) {
  notePlace(document.activeElement);
  setView(newView);
  history.pushState(state, "", addressOf(view));
}

const lastingLinks = () => [...document.querySelectorAll("main a")];

// For Back: where the reader was, and on which link.
function notePlace(focused) {
  const frame = byId("frame");
  const place = { top: scrollY, grid: [frame.scrollLeft, frame.scrollTop], link: lastingLinks().indexOf(focused) };
  history.replaceState({ place }, "");
}

function returnTo({ top, grid, link }) {
  const target = lastingLinks()[link];
  if (gridViews.has(target)) makeTabStop(target);
  target.focus({ preventScroll: true });
  byId("frame").scrollTo(...grid);
  scrollTo(0, top);
}

// Returns the row that it opened, if any.
function drawCases(strangers = []) {
  matches = matchingCases(view);
  const [run, ...others] = runsOf(view);
  const where = (scopeName() && ` in ${scopeName()}`) + (others.length || runs.length === 1 ? "" : `, on ${run.name}`);
  byId("count").textContent = `${counted(matches.length)} of ${counted(cases.length)} cases${where}`;
  byId("notice").textContent = strangers.length
    ? `This report has no ${strangers.join(", and no ")}. The link may be that of another run.`
    : "";
  const wanted = view.case ? matches.findIndex(({ index }) => cases[index][0] === view.case) : 0;
  if (wanted < 0) byId("count").append(`. None of them is ${view.case}.`);
  if (wanted >= PAGE) matches.unshift(...matches.splice(wanted, 1));
  byId("cases").replaceChildren();
  [next, opened] = [0, []];
  const at = wanted >= PAGE ? 0 : wanted;
  const row = showMore()[at];
  if (!row || strangers.length || !(view.case || scopeName() || row.querySelector(".fail"))) return null;
  openCase(row, matches[at]);
  if (Object.keys(view).length) replaceView({ ...view, case: opened[0] });
  return row;
}

function followAddress(place) {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  setView(given);
  const [run, ...others] = runsOf(view);
  byId("search").value = view.search || "";
  byId("backend").value = others.length ? "" : backendOf(run);
  byId("show").value = SHOWN.has(view.show) ? view.show : "all";
  const row = drawCases(strangersIn(given));
  if (place?.link >= 0) return returnTo(place);
  if (!Object.keys(given).length) return scrollTo(0, place?.top || 0);
  byId("browser").scrollIntoView();
  (row?.firstChild || byId("search")).focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function followFilters({ target }) {
  const { cause, op, type } = view;
  const [search, backend, show] = ["search", "backend", "show"].map((id) => byId(id).value);
  const keepsCause = target.id !== "backend" && causeOf(view); // a cause is one backend's
  const chosen = { cause: keepsCause && cause, op, type, backend, search, show: show === "all" ? "" : show };
  const isTyping = target.id === "search";
  // A search is one step for Back, however many letters it has.
  if (isTyping && history.state?.isTyping) replaceView(chosen);
  else pushView(chosen, { isTyping });
  drawCases();
}

function start() {
  for (const element of document.querySelectorAll(".scripted")) element.hidden = false;
  byId("show").append(...[...SHOWN.keys()].map((name) => new Option(name)));
  byId("backend").append(new Option("any backend", ""), ...runs.map((run) => new Option(run.name, backendOf(run))));
  byId("backend").hidden = runs.length === 1;
  byId("filters").addEventListener("input", followFilters);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", () => showMore()[0].firstChild.focus());
  byId("skip").addEventListener("click", () => {
    byId("browser").scrollIntoView();
    byId("search").focus();
  });
  byId("clear").addEventListener("click", () => {
    byId("filters").reset();
    pushView({});
    drawCases();
  });
  addEventListener("click", ({ target }) => target.closest("a") && notePlace(target.closest("a")));
  history.scrollRestoration = "manual";
  addEventListener("popstate", ({ state }) => followAddress(state?.place));
  drawGrid();
  followAddress();
}

start();
