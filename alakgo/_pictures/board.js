// Draws the films of scenes.py, with buttons to step through them. The report and the widget share
// it. Text is only ever set as textContent, so nothing from a user becomes markup.

const WOOD = "#dfb56c", INK = "#3b2b12", BLUE = "#2b6cb0", RED = "#c53030", GREEN = "#15803d";
const STONES = { x: "#17181a", o: "#f7f6f2" };
const ARC_ROOM = 3.2, MOST_ARCS = 5;

function add(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent instanceof SVGElement;
  const child = isDrawn
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  parent.append(child);
  return child;
}

function addButton(parent, text, title, action) {
  const button = add(parent, "button", { title, "aria-label": title }, text);
  button.addEventListener("click", action);
  return button;
}

// A cell's centre is at whole (x, y), with row 0 on top.
function placeOf(film, cell) {
  return [cell % film.columns.length, Math.floor(cell / film.columns.length)];
}

function write(svg, x, y, text, size, fill) {
  // Browsers lay out very small type badly, so it is set large and scaled down.
  const transform = `translate(${x} ${y}) scale(0.01)`;
  const style = { "text-anchor": "middle", "dominant-baseline": "central", "font-size": 100 * size };
  add(svg, "text", { transform, fill, ...style }, text);
}

function drawLines(svg, film, headroom) {
  const columns = film.columns.length, rows = film.rows.length, isGrid = film.kind === "grid";
  const edge = isGrid ? -1.2 : -0.7, width = columns - 1 - 2 * edge, height = rows + 0.2 - edge;
  svg.setAttribute("viewBox", `${edge} ${edge - headroom} ${width} ${height + headroom}`);
  add(svg, "rect", { x: edge, y: edge, width, height, rx: 0.12, fill: WOOD });
  const pen = { stroke: INK, "stroke-width": 0.03, "stroke-linecap": "square", fill: "none" };
  const size = Math.max(0.32, 0.03 * width); // about 11 pixels on a phone
  film.columns.forEach((name, line) => {
    write(svg, line, rows - 0.15, name, size, INK);
    if (isGrid) {
      write(svg, -0.85, line, film.rows[line], size, INK);
      add(svg, "path", { d: `M${line} 0V${rows - 1}M0 ${line}H${rows - 1}`, ...pen });
    } else {
      add(svg, "rect", { x: line - 0.5, y: -0.5, width: 1, height: 1, ...pen });
    }
  });
  for (const [cx, cy] of film.stars.map((cell) => placeOf(film, cell))) {
    add(svg, "circle", { cx, cy, r: 0.09, fill: INK });
  }
}

function drawStones(svg, film, frame) {
  const r = film.kind === "grid" ? 0.47 : 0.41;
  [...frame.cells].forEach((mark, cell) => {
    if (mark === ".") return;
    const [cx, cy] = placeOf(film, cell);
    add(svg, "circle", { cx: cx + 0.03, cy: cy + 0.04, r, opacity: 0.25 });
    const rim = { stroke: "#222", "stroke-width": 0.02 };
    add(svg, "circle", { cx, cy, r, fill: STONES[mark], class: `alakgo-${mark}`, ...rim });
    for (const shine of [0.28, 0.2, 0.12]) {
      add(svg, "circle", { cx: cx - 0.12, cy: cy - 0.13, r: shine, fill: "white", opacity: 0.06 });
    }
    if (film.kind === "line") write(svg, cx, cy - 0.03, mark, 0.45, STONES[mark === "x" ? "o" : "x"]);
  });
  for (const cell of frame.last) drawRing(svg, film, cell, 0.27, RED);
}

// The kills of the move before stay in view, fainter, since an engine's reply follows at once.
function drawKills(svg, film, ply) {
  film.frames.slice(Math.max(ply - 1, 0), ply + 1).forEach((frame) => {
    const opacity = frame === film.frames[ply] ? 1 : 0.6;
    for (const cell of frame.killed) {
      const isTaken = film.frames[ply].cells[cell] !== "."; // then the cross goes in its corner
      const [x, y] = placeOf(film, cell), arm = isTaken ? 0.11 : 0.22, shift = isTaken ? 0.36 : 0;
      const d = `M${x + shift - arm} ${y - shift - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`;
      add(svg, "path", { d, opacity, stroke: RED, "stroke-width": 0.09, class: "alakgo-killed" });
    }
  });
}

function tellKills(film, ply) {
  if (film.kind === "text") return "";
  const told = film.frames.slice(Math.max(ply - 1, 0), ply + 1).map((frame) => frame.told);
  const sums = film.sides.map((side, place) => `${side} ${film.frames[ply].kills[place]}`);
  return [...told, `${film.kind === "grid" ? "Captures" : "Kills"} so far: ${sums.join(", ")}.`].join(" ").trim();
}

function drawRing(svg, film, cell, r, stroke) {
  const [cx, cy] = placeOf(film, cell);
  add(svg, "circle", { cx, cy, r, stroke, fill: "none", "stroke-width": 0.07 });
}

function drawMoves(layer, film, moves) {
  moves.forEach((move, rank) => {
    const weight = move.share / moves[0].share, label = (100 * move.share).toFixed(0);
    if (move.cells.length === 1) {
      const [cx, cy] = placeOf(film, move.cells[0]);
      add(layer, "circle", { cx, cy, r: 0.44, fill: BLUE, opacity: 0.45 + 0.55 * weight });
      write(layer, cx, cy, label, 0.38, "white");
    } else if (move.cells.length === 2 && rank < MOST_ARCS) {
      const [from, to] = move.cells, middle = (from + to) / 2, height = ARC_ROOM - 0.5 - 0.55 * rank;
      const arc = add(layer, "g", { fill: BLUE, opacity: 0.45 + 0.55 * weight });
      const pen = { stroke: BLUE, "stroke-width": 0.03 + 0.09 * weight, fill: "none" };
      add(arc, "path", { d: `M${from} -0.45Q${middle} ${-0.45 - 2 * height} ${to} -0.45`, ...pen });
      add(arc, "path", { d: `M${to - 0.17} -0.6h0.34l-0.17 0.4z` });
      const y = -0.45 - height;
      add(layer, "rect", { x: middle - 0.3, y: y - 0.2, width: 0.6, height: 0.4, rx: 0.1, fill: BLUE });
      write(layer, middle, y, label, 0.32, "white");
    }
  });
}

function drawOwners(layer, film, owners) {
  owners.forEach((owner, cell) => {
    const [x, y] = placeOf(film, cell), side = 0.6 * Math.abs(owner), mark = owner > 0 ? "x" : "o";
    if (!owner) return;
    const square = { x: x - side / 2, y: y - side / 2, width: side, height: side };
    add(layer, "rect", { ...square, fill: STONES[mark], class: `alakgo-owned-${mark}` });
  });
}

// Numbers the stones that were played after `first`, and are still there.
function drawNumbers(layer, film, first, ply) {
  const numbers = new Map(film.frames.slice(first + 1, ply + 1).map((frame, count) => [frame.last.at(-1), count + 1]));
  for (const [cell, number] of numbers) {
    const mark = film.frames[ply].cells[cell];
    if (!STONES[mark]) continue;
    const [cx, cy] = placeOf(film, cell);
    add(layer, "circle", { cx, cy, r: 0.38, fill: STONES[mark] });
    write(layer, cx, cy, number, 0.6, STONES[mark === "x" ? "o" : "x"]);
  }
}

function drawBoard(parent, film, ply, marks, onCell) {
  const frame = film.frames[ply];
  if (film.kind === "text") return add(parent, "pre", {}, frame.text);
  const svg = add(parent, "svg", { class: film.kind, role: "group", "aria-label": "Board" });
  drawLines(svg, film, film.kind === "line" && marks.hasRoom ? ARC_ROOM : 0);
  drawStones(svg, film, frame);
  drawKills(svg, film, ply);
  const layer = add(svg, "g", { class: "alakgo-overlay" });
  if (marks.moves) drawMoves(layer, film, marks.moves);
  if (marks.owners) drawOwners(layer, film, marks.owners);
  if (marks.numberedAfter != null) drawNumbers(layer, film, marks.numberedAfter, ply);
  for (const cell of marks.chosen ?? []) drawRing(svg, film, cell, 0.47, GREEN);
  if (marks.held != null) drawRing(svg, film, marks.held, 0.46, BLUE);
  for (let cell = 0; onCell && cell < frame.cells.length; cell++) {
    const [x, y] = placeOf(film, cell), name = film.columns[x] + film.rows[y];
    const square = { x: x - 0.5, y: y - 0.5, width: 1, height: 1 };
    const target = add(svg, "rect", { ...square, class: "alakgo-cell", role: "button", "aria-label": name });
    target.addEventListener("click", () => onCell(cell));
  }
}

// `onStep(ply)` hears of each step that the user takes, and `onCell(cell)` of each click.
// The arrow keys step while the focus is anywhere in `root`. If it `ownsPage`, left and right always do.
function createViewer(root, { onStep, onCell, ownsPage }) {
  let film, ply;
  const title = add(root, "div", { class: "alakgo-title" });
  const stage = add(root, "div"), row = add(root, "div", { class: "alakgo-row" });
  const place = add(root, "div", { class: "alakgo-row" });
  const counter = add(place, "span", { class: "alakgo-counter" }), played = add(place, "span", { class: "alakgo-played" });
  const kills = add(root, "div", { class: "alakgo-kills", "aria-live": "polite" });

  function step(wanted) {
    const reached = Math.max(0, Math.min(wanted, film.frames.length - 1));
    if (reached === ply) return;
    if (onStep) onStep(reached);
    else show(film, reached);
  }

  function show(newFilm, newPly, marks = {}) {
    film = newFilm;
    const last = film.frames.length - 1;
    ply = Math.max(0, Math.min(newPly, last));
    stage.replaceChildren();
    drawBoard(stage, film, ply, marks, onCell);
    title.textContent = film.title;
    kills.textContent = tellKills(film, ply);
    slider.max = last;
    slider.value = ply;
    counter.textContent = `${ply} / ${last}`;
    played.textContent = ply ? `${film.sides[film.frames[ply - 1].side]} played ${film.frames[ply].move}` : "";
  }

  function onKey(event) {
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10, Home: -Infinity, End: Infinity };
    const field = event.target, isSideways = Math.abs(steps[event.key]) === 1;
    const isInUse = root.contains(field) ? field.matches("select") || (field.type === "text" && field.value) : !isSideways;
    if (!(event.key in steps) || isInUse || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation(); // or a notebook would go to another cell
    step(ply + steps[event.key]);
  }

  root.tabIndex = 0;
  (ownsPage ? document : root).addEventListener("keydown", onKey);
  stage.addEventListener("click", () => root.focus({ preventScroll: true }));
  addButton(row, "|<", "To the start", () => step(0));
  addButton(row, "<", "Back", () => step(ply - 1));
  const slider = add(row, "input", { type: "range", min: 0, "aria-label": "Moves played" });
  slider.addEventListener("input", () => step(Number(slider.value)));
  addButton(row, ">", "Forward", () => step(ply + 1));
  addButton(row, ">|", "To the end", () => step(Infinity));
  return { show };
}
