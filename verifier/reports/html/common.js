"use strict";
// Everything from a report enters the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);
const { types, cases, outcomes, disagreements, runs } = JSON.parse(byId("data").textContent);
const STATES = new Map([
  ["fail", "fail the gate"],
  ["known", "known failures"],
  ["tolerated", "unsupported or not judged"],
  ["ok", "passed"],
]);
const NOT_RUN = ["not run", "absent", "not run"];
const counted = (number) => number.toLocaleString("en");

function verdictOf(run, index) {
  const [outcome, state, words] = run.results[index] ? run.verdicts[run.results[index][0]] : NOT_RUN;
  return { outcome, state, words };
}

const typesOf = (index) => cases[index][2].split(" ");

// From 0 for a failure of the gate. A case that did not run comes last.
function gravityOf(run, index) {
  return [...STATES.keys(), "absent"].indexOf(verdictOf(run, index).state);
}

// In an address, backends count from 1. A page with one backend names none.
const backendOf = (run) => (runs.length > 1 ? String(runs.indexOf(run) + 1) : "");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function addressOf(view) {
  const given = Object.entries(view).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`.replaceAll("%2F", "/");
}

function listIn(map, key) {
  return map.get(key) || map.set(key, []).get(key);
}
