"use strict";
// Draws what page.py prepared: a panel for each strategy, all at the step that the address names.

const $ = id => document.getElementById(id);
const {command, title, traces, language, labels} = JSON.parse($("data").textContent);
/** A label in the page's language, with its {fields} filled in. */
const _ = (label, fields = {}) => labels[label].replace(/{(\w+)}/g, (field, name) => fields[name]);
const ROW_HEIGHT = 30, NODE_HEIGHT = 24, COLUMN_GAP = 28, MARGIN = 22, RULER_HEIGHT = 24, LONGEST_LABEL = 14;

/** Appends an element. Text goes in only as a text node. */
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

/** Returns the table's body. A header is its text, or [text, class]. */
function addTable(parent, kind, caption, headers) {
  const table = add(parent, "table", {class: kind});
  if (caption) add(table, "caption", {}, caption);
  const head = add(add(table, "thead"), "tr");
  for (const header of headers) {
    const [text, style = ""] = [header].flat();
    add(head, "th", {class: style, scope: "col"}, text);
  }
  return add(table, "tbody");
}

function addPrefix(tr, prefix, token, tokenTag) {
  const tail = add(add(tr, "td", {class: "wide"}), "div", {class: "tail"});
  add(add(tail, "span", {}, prefix), tokenTag, {}, token);
}

function addBar(tr, share) {
  add(add(tr, "td", {class: "wide"}), "div", {class: "bar", style: `width: ${100 * share}%`});
}

const percent = share => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
const largest = numbers => numbers.reduce((a, b) => Math.max(a, b), 0);

/** Hues evenly apart, clear of the winner's red. Neighbours also differ in lightness. */
function groupColour(group, groups) {
  const hue = groups > 1 ? 60 + 270 * ((group + Math.floor(0.7 * groups)) % groups + 0.5) / groups : 250;
  return `oklch(${group % 2 ? 0.58 : 0.47} 0.14 ${hue})`;
}

/** The least scroll that leaves a point, now `at` pixels into a view, `margin` from both of its edges. */
function shift(at, size, margin) {
  const room = Math.min(margin, size / 2);
  return at - Math.max(room, Math.min(size - room, at));
}

/** A row and its ancestors. */
function ancestry(row) {
  const rows = [];
  for (let at = row; at; at = at.from) rows.push(at);
  return rows;
}

/** The hypotheses as a tree, a column for each step. Only the columns in view are drawn: a beam can hold thousands. */
class Tree {
  constructor(stage, trace, panel) {
    Object.assign(this, {stage, panel, steps: trace.steps, drawn: new Map(), step: 1});
    const {width, height} = this.arrange(trace);
    const ruler = add(stage, "svg", {class: "ruler", width, height: RULER_HEIGHT});
    const svg = add(stage, "svg", {width, height, role: "img", "aria-label": _("the search as a tree")});
    this.bands = [ruler, svg].map(each => add(each, "rect", {class: "band", height}));
    this.steps.forEach((step, index) => {
      add(ruler, "text", {x: step.x, y: RULER_HEIGHT / 2}, index + 1);
      if (trace.lineEnds.slice(0, -1).includes(index + 1)) {
        add(svg, "path", {class: "line-end", d: `M${step.x + (step.width + COLUMN_GAP) / 2} 0V${height}`});
      }
    });
    this.marks = {lit: add(svg, "g", {class: "mark lit"}), pinned: add(svg, "g", {class: "mark pinned"})};
    this.columns = add(svg, "g");
    stage.onscroll = () => this.draw();
  }

  /** Gives each step its x and width, and each row its y. */
  arrange(trace) {
    const canvas = document.createElement("canvas").getContext("2d");
    canvas.font = `15px ${getComputedStyle(this.stage).fontFamily}`;
    const widthOf = ({token}) => trace.lineEnds.length ? 0 : canvas.measureText(Tree.label(token)).width + 14;
    const y = place => MARGIN + ROW_HEIGHT * place;
    const lone = this.steps.every(step => step.rows.length === 1);
    let left = MARGIN, places = 1;
    for (const step of this.steps) {
      // In their parents' order, so that no two branches cross.
      const inOrder = rows => [...rows].sort((a, b) => a.from ? a.from.y - b.from.y : 0);
      const rows = [...inOrder(step.rows), ...inOrder(step.pushedOut)];
      rows.forEach((row, place) => { row.y = y(place); });
      // A lone sampler's character stands at its rank among the candidates.
      step.candidates = lone && rows[0].draw?.listed || [];
      step.candidates.forEach((each, place) => { (each.drawn ? rows[0] : each).y = y(place); });
      step.width = Math.max(NODE_HEIGHT, largest([...rows, ...step.candidates].map(widthOf)));
      step.x = left + step.width / 2;
      left += step.width + COLUMN_GAP;
      places = Math.max(places, rows.length, step.candidates.length);
    }
    return {width: left - COLUMN_GAP + MARGIN, height: y(places)};
  }

  static label(token) {
    const characters = [...token];
    return characters.length > LONGEST_LABEL ? `${characters.slice(0, LONGEST_LABEL - 1).join("")}…` : token;
  }

  edge(row) {
    if (!row.from) return "";
    const before = this.steps[row.step - 2], step = this.steps[row.step - 1];
    const start = before.x + before.width / 2, end = step.x - step.width / 2, middle = (start + end) / 2;
    return `M${start} ${row.from.y}C${middle} ${row.from.y} ${middle} ${row.y} ${end} ${row.y}`;
  }

  box(row) {
    const {x, width} = this.steps[row.step - 1], rx = row.fate === "ended" ? 2 : NODE_HEIGHT / 2;
    return {x: x - width / 2, y: row.y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx};
  }

  /** Adds the columns that have come into view, and drops those that have left it. */
  draw() {
    const {scrollLeft, clientWidth} = this.stage;
    this.steps.forEach((step, index) => {
      const reach = step.width + 2 * COLUMN_GAP, number = index + 1;
      if (step.x + reach < scrollLeft || step.x - reach > scrollLeft + clientWidth) {
        this.drawn.get(step)?.remove();
        this.drawn.delete(step);
        return;
      }
      if (!this.drawn.has(step)) this.drawn.set(step, this.drawColumn(step, number));
      this.drawn.get(step).classList.toggle("later", number > this.step);
      this.drawn.get(step).classList.toggle("now", number === this.step);
    });
  }

  drawColumn(step, number) {
    const column = add(this.columns, "g", {class: "column", "data-step": number}), edges = add(column, "g");
    for (const {token, probability, y} of step.candidates.filter(each => !each.drawn)) {
      const candidate = add(column, "g", {class: "candidate"}), width = Math.max(1, NODE_HEIGHT * probability);
      add(candidate, "text", {x: step.x, y}, Tree.label(token));
      add(candidate, "rect", {x: step.x - width / 2, y: y + 10, width, height: 3});
    }
    const last = step.candidates.at(-1);
    if (last?.rank > step.candidates.length) {
      add(column, "text", {class: "rank", x: step.x, y: step.rows[0].y + 21}, `#${last.rank}`);
    }
    for (const row of [...step.rows, ...step.pushedOut]) {
      const style = this.panel.styleOf(row), box = this.box(row);
      add(edges, "path", {class: `edge ${row.classes}`, style, d: this.edge(row)});
      const node = add(column, "g", {class: `node ${row.classes}`, style});
      add(node, "rect", box);
      add(node, "text", {x: step.x, y: row.y}, Tree.label(row.token));
      if (row.fate === "pushed") add(node, "path", {d: `M${box.x + 2} ${row.y + 10}l${box.width - 4} -20`});
      node.onmouseenter = () => this.panel.light(row);
      node.onmouseleave = () => this.panel.light(null);
      node.onclick = () => this.panel.clickNode(row);
    }
    return column;
  }

  show(number) {
    const {x, width} = this.steps[number - 1];
    for (const band of this.bands) {
      band.setAttribute("x", x - width / 2 - 7);
      band.setAttribute("width", width + 14);
    }
    this.step = number;
    this.draw();
  }

  /** Outlines the path to a row, as "lit" or "pinned". */
  mark(kind, row) {
    this.marks[kind].replaceChildren();
    if (!row) return;
    const path = ancestry(row);
    add(this.marks[kind], "path", {class: "path", d: path.map(each => this.edge(each)).join("")});
    for (const each of path) add(this.marks[kind], "rect", this.box(each));
  }

  /** Scrolls, as little as it can, until the row and its neighbours are in view. */
  reveal(row) {
    const {stage} = this, {x, width} = this.steps[row.step - 1];
    stage.scrollLeft += shift(x - stage.scrollLeft, stage.clientWidth, width / 2 + 100);
    stage.scrollTop += shift(row.y - stage.scrollTop, stage.clientHeight - RULER_HEIGHT, 2 * ROW_HEIGHT);
    this.draw();
  }
}

/** One strategy's heading, picture and tables. */
class Panel {
  constructor(trace, title) {
    this.trace = trace;
    this.element = $("panels").appendChild($("panel").content.firstElementChild.cloneNode(true));
    this.element.ariaLabel = this.part("strategy").textContent = trace.strategy;
    this.part("title").textContent = title && `《${title}》`;
    this.part("legend").ariaLabel = _("legend");
    this.part("poem").textContent = trace.poem;
    this.part("explanation").textContent = trace.explanation;
    for (const line of trace.summary) add(this.part("summary"), "li", {}, line);
    if (trace.lineEnds.length) for (const name of ["title", "poem", "stage", "tables"]) this.part(name).lang = "zh";
    this.part("tables").onkeydown = event => {
      const move = {ArrowUp: -1, ArrowDown: 1}[event.key], rows = this.tableRows();
      if (!move || hasModifier(event)) return;
      const next = rows[rows.indexOf(event.target) + move];
      if (!next) return;  // past the last row the key scrolls on, to the tables below
      event.preventDefault();
      next.focus();
    };
  }

  part(name) {
    return this.element.querySelector(`.${name}`);
  }

  tableRows() {
    return [...this.part("tables").querySelectorAll("tr[tabindex]")];
  }

  addLegend(kind, text, style = "") {
    add(this.part("legend"), "li", {class: kind, style}, text);
  }

  /** A table row that lights `item`, by pointer or by keyboard. */
  addRow(body, item, attributes = {}) {
    const tr = add(body, "tr", {tabindex: -1, ...attributes});
    tr.onmouseenter = tr.onfocus = () => this.light(item);
    tr.onmouseleave = tr.onblur = () => this.light(null);
    return tr;
  }

  /** A search that is shorter than the others stays at its last step. */
  show(wanted, scroll) {
    const tables = this.part("tables"), focused = tables.contains(document.activeElement), {scrollTop} = tables;
    this.step = Math.min(wanted, this.length);
    tables.replaceChildren();
    const entry = this.fill(tables, scroll);
    tables.scrollTop = scrollTop;
    if (entry) entry.tabIndex = 0;  // Tab enters a table once, and the arrows go on from there
    this.light(null);
    if (focused) entry?.focus({preventScroll: true});
  }

  pin() {}
}

class SearchPanel extends Panel {
  constructor(trace, title) {
    super(trace, title);
    this.length = trace.steps.length;
    this.pinned = this.lit = null;
    const rows = trace.steps.flatMap((step, index) => [...step.rows, ...step.pushedOut].map(row => Object.assign(row, {
      step: index + 1,
      from: index ? trace.steps[index - 1].rows[row.parent] : null,
      classes: `${row.fate} ${row.winner ? "winner" : ""} ${trace.grouped ? "grouped" : ""}`,
    })));
    this.groups = trace.grouped ? 1 + largest(rows.map(row => row.group)) : 0;
    this.element.style.setProperty("--columns", trace.headers.length + 1);
    this.addLegend("winner", _("winner's path"));
    const fates = {pruned: _("pruned next"), pushed: _("pushed out"), ended: _("ended")};
    for (const [fate, text] of Object.entries(fates)) if (rows.some(row => row.fate === fate)) this.addLegend(fate, text);
    for (let group = 0; group < this.groups; group++) this.addLegend("group", _("group {group}", {group}), this.styleOf({group}));
    this.tree = new Tree(this.part("stage"), trace, this);
    if (trace.steps.some(step => step.candidates.length > 1)) this.addLegend("plain", _("grey: the likeliest candidates, in order"));
    new ResizeObserver(() => this.tree.reveal(this.followed())).observe(this.part("stage"));
  }

  styleOf({group}) {
    return this.groups ? `--group: ${groupColour(group, this.groups)}` : "";
  }

  /** The row to keep in view: the pinned path's, or else the winner's. In free text both can end early. */
  followed() {
    const {rows} = this.trace.steps[this.step - 1];
    return ancestry(this.pinned).find(row => row.step === this.step) ?? rows.find(row => row.winner) ?? rows[0];
  }

  fill(tables, scroll) {
    const {rows, pushedOut, removed} = this.trace.steps[this.step - 1];
    const headers = [_("slot"), [_("prefix"), "wide"], "p", ...this.trace.headers], body = addTable(tables, "beam", "", headers);
    this.listed = new Map(rows.map((row, slot) => [row, this.addHypothesis(body, row, slot)]));
    if (pushedOut.length) {
      const below = add(body.parentNode, "tbody"), caption = _("Pushed out: cheap enough to stay, but for the penalty");
      add(add(below, "tr"), "th", {colspan: headers.length}, caption);
      for (const row of pushedOut) this.listed.set(row, this.addHypothesis(below, row, "–"));
    }
    const sampled = rows.filter(row => row.draw).sort((a, b) => b.winner - a.winner);
    for (const row of sampled) this.addDraw(tables, row.draw, rows.indexOf(row));
    if (removed.length) this.addRemoved(tables, removed);
    this.tree.show(this.step);
    if (scroll) this.tree.reveal(this.followed());
    this.markPinned();
    return this.listed.get(this.followed());
  }

  addHypothesis(body, row, slot) {
    const tr = this.addRow(body, row, {class: row.classes, style: this.styleOf(row)});
    add(tr, "td", {}, row.fate === "ended" ? `□ ${slot}` : slot);
    addPrefix(tr, row.prefix, row.token, "b");
    for (const figure of [row.probability, ...row.figures]) add(tr, "td", {}, figure);
    tr.onclick = () => this.toggle(row);
    tr.addEventListener("focus", () => this.tree.reveal(row));
    tr.onkeydown = event => {
      if (!["Enter", " "].includes(event.key) || hasModifier(event)) return;
      event.preventDefault();
      this.toggle(row);
    };
    return tr;
  }

  addDraw(tables, {kept, listed, rest}, slot) {
    const headers = [_("rank"), [_("candidate"), "left"], _("chance"), ["", "wide"], ""];
    const body = addTable(tables, "draw", _("Slot {slot} kept {kept} and drew one", {slot, kept}), headers);
    const lines = listed.map(each => ({...each, kind: each.drawn ? "drawn" : ""}));
    if (kept > listed.length) lines.push({rank: "", token: _("{count} more", {count: kept - listed.length}), probability: rest, kind: "rest"});
    for (const {rank, token, probability, kind} of lines) {
      const tr = add(body, "tr", {class: kind});
      add(tr, "td", {}, rank);
      add(tr, "td", {class: "left"}, token);
      add(tr, "td", {}, probability.toFixed(3));
      addBar(tr, probability);
      add(tr, "td", {}, kind === "drawn" ? _("drawn") : "");
    }
  }

  addRemoved(tables, removed) {
    const body = addTable(tables, "removed", _("Removed by a rule"), [[_("prefix"), "wide"], "p", [_("rule"), "left"]]);
    for (const {prefix, character, probability, why} of removed) {
      const tr = add(body, "tr");
      addPrefix(tr, prefix, character, "mark");
      add(tr, "td", {}, probability.toFixed(3));
      add(tr, "td", {class: "left"}, why);
    }
  }

  light(row) {
    this.lit = row;
    const path = ancestry(row);
    for (const [each, tr] of this.listed) tr.classList.toggle("lit", path.includes(each));
    this.tree.mark("lit", row);
    const told = row ?? this.pinned, detail = this.part("detail");
    detail.textContent = told ? "" : _("Point at a node or a row for its figures. Click to pin its path.");
    if (!told) return;
    const figures = this.trace.headers.map((header, column) => `${header} ${told.figures[column]}`);
    add(detail, "b", {}, told.prefix + told.token);
    detail.append([_("step {step}", told), `p ${told.probability}`, ...figures].join(" · "));
  }

  pin(row) {
    this.pinned = row;
    this.markPinned();
    this.light(this.lit);
  }

  toggle(row) {
    this.pin(row === this.pinned ? null : row);
  }

  markPinned() {
    const path = ancestry(this.pinned);
    for (const [row, tr] of this.listed) tr.classList.toggle("pinned", path.includes(row));
    // A pushed-out node shows only at its own step.
    this.tree.mark("pinned", this.pinned?.fate === "pushed" && this.pinned.step !== this.step ? null : this.pinned);
  }

  clickNode(row) {
    this.toggle(row);
    go(row.step, {still: this});
    this.light(row);
    // Not scrollIntoView, which could also move the panels sideways.
    const tables = this.part("tables"), view = tables.getBoundingClientRect();
    const {top, height} = this.listed.get(row).getBoundingClientRect();
    tables.scrollTop += shift(top - view.top + height / 2, tables.clientHeight, 3 * height);
  }
}

class RoundsPanel extends Panel {
  constructor(trace, title) {
    super(trace, title);
    this.length = trace.rounds.length;
    this.addLegend("hidden", _("hidden, then predicted"));
    if (this.length > 1) this.addLegend("doubted", _("to be hidden next"));
    this.addLegend("plain", _("above: what it replaced · below: its confidence"));
  }

  fill(tables) {
    const {rounds, lineEnds} = this.trace, round = rounds[this.step - 1], doubted = rounds[this.step]?.predicted ?? [];
    const characters = [...round.text], before = [...round.before];
    this.part("stage").replaceChildren();
    const draft = add(this.part("stage"), "div", {class: "draft"});
    const headers = [_("position"), _("was"), _("now"), _("confidence"), ["", "wide"]];
    const body = addTable(tables, "round", _("Hidden in this round"), headers);
    let line;
    this.cells = characters.map((character, at) => {
      if (!at || lineEnds.includes(at)) line = add(draft, "div");
      const hidden = round.predicted.includes(at), replaced = round.replaced.includes(at);
      const cell = add(line, "span", {class: `cell ${hidden ? "hidden" : ""} ${doubted.includes(at) ? "doubted" : ""}`});
      add(cell, "del", {}, replaced ? before[at] : "");
      add(cell, "b", {}, character);
      add(cell, "small", {}, percent(round.confidence[at]));
      cell.onmouseenter = () => this.light(at);
      cell.onmouseleave = () => this.light(null);
      if (!hidden) return [cell];
      const tr = this.addRow(body, at);
      add(tr, "td", {}, at + 1);
      add(add(tr, "td"), replaced ? "del" : "span", {}, before[at] ?? "");
      add(tr, "td", {}, character);
      add(tr, "td", {}, percent(round.confidence[at]));
      addBar(tr, round.confidence[at] / largest(round.confidence));
      return [cell, tr];
    });
    const figures = [
      _("round {number} of {total}", {number: this.step, total: this.length}),
      _("{count} hidden", {count: round.predicted.length}),
    ];
    if (round.before) figures.push(_("{count} replaced", {count: round.replaced.length}));
    if (round.z !== null) figures.push(`z = ${round.z}`);
    this.part("detail").textContent = figures.join(" · ");
    return this.tableRows()[0];
  }

  light(position) {
    this.cells.forEach((elements, at) => elements.forEach(each => each.classList.toggle("lit", at === position)));
  }
}

const panels = traces.map(trace => new (trace.rounds.length ? RoundsPanel : SearchPanel)(trace, title));
const total = largest(panels.map(panel => panel.length));
const inRounds = traces.every(trace => trace.rounds.length);
let current = 0;

/** Shows a step in every panel. The tree of the panel `still` does not scroll. */
function show(wanted, still) {
  const number = Math.max(1, Math.min(total, wanted));
  if (number === current) return;
  $("slider").value = current = number;
  const place = {number, total};
  $("count").textContent = inRounds ? _("round {number} of {total}", place) : _("step {number} of {total}", place);
  for (const panel of panels) panel.show(number, panel !== still);
}

function go(wanted, {still, replace} = {}) {
  show(wanted, still);
  if (current === (parseInt(location.hash.slice(1), 10) || 1)) return;
  if (replace) location.replace(`#${current}`);
  else location.hash = current;
}

function followAddress() {
  go(parseInt(location.hash.slice(1), 10) || 1, {replace: true});
}

function hasModifier(event) {
  return event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
}

function explain(wanted) {
  $("about").ariaExpanded = document.body.classList.toggle("explained", wanted);
}

document.title = [title, traces.map(trace => trace.strategy).join(", "), "poetgen trace"].filter(Boolean).join(" · ");
document.documentElement.lang = language;
$("back").ariaLabel = _("previous step");
$("next").ariaLabel = _("next step");
$("slider").ariaLabel = _("step");
$("hint").textContent = _("← → Home End: step · Tab ↑ ↓: rows · click or Enter: pin a path · Esc: unpin");
$("about").textContent = _("About");
$("command").textContent = command;
$("about").onclick = () => explain(!document.body.classList.contains("explained"));
$("back").onclick = () => go(current - 1);
$("next").onclick = () => go(current + 1);
$("slider").max = total;
// A whole drag, like a held key, is one entry in the history.
$("slider").oninput = event => show(event.target.valueAsNumber);
$("slider").onchange = () => go(current);
document.onkeydown = event => {
  if (hasModifier(event)) return;  // Alt+← and the like are the browser's
  if (event.key === "Escape") for (const panel of panels) panel.pin(null);
  const wanted = {ArrowLeft: current - 1, ArrowRight: current + 1, Home: 1, End: total}[event.key];
  if (wanted === undefined) return;
  event.preventDefault();
  go(wanted, {replace: event.repeat});
};
window.onhashchange = followAddress;
explain(!matchMedia("(max-width: 760px), (max-height: 500px)").matches);
followAddress();
