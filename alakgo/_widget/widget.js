// The widget's controls. It follows board.js, and leaves every rule to Python.

const PATIENCE_MS = 3000;
const DEAD = "This board is dead: its kernel has stopped. You can still step through it; run the cell again to play.";
const SILENT = "The kernel does not answer. It is busy with a cell, or else this board is dead: then run its cell again.";

function addChoice(parent, onChoice) {
  const label = add(parent, "label");
  const text = add(label, "span");
  const select = add(label, "select");
  select.addEventListener("change", () => onChoice(select.selectedIndex));
  return (caption, options, chosen) => {
    text.textContent = `${caption} `;
    select.setAttribute("aria-label", caption);
    if (!select.length) select.append(...options.map((option) => new Option(option)));
    select.selectedIndex = chosen;
  };
}

function render({ model, el }) {
  const root = add(el, "div", { class: "alakgo-board" });
  const name = Math.random().toString(36); // of this view, since a board may have several
  let ply = model.get("_view").ply;
  let held = null; // in Alak, the piece that has been picked up
  // Python has one request at a time. Steps are drawn here at once, and it hears only the latest.
  let sent = null, waiting = null, count = 0;
  let timer, isSilent = false, isDead = false;

  const isChanging = () => [sent, waiting].some((each) => each && each.request !== "look");

  function sendNext() {
    clearTimeout(timer);
    [sent, waiting, isSilent] = [waiting, null, false];
    if (!sent) return;
    timer = setTimeout(() => {
      isSilent = true;
      update();
    }, PATIENCE_MS);
    try {
      model.send(sent);
    } catch {
      onDisconnection();
    }
  }

  function ask(request, details = {}) {
    held = null;
    if (!isDead && !isChanging()) {
      waiting = { request, ply, id: `${name} ${++count}`, ...details };
      if (!sent) sendNext();
    }
    update();
  }

  function onCell(cell) {
    const film = model.get("_film"), frame = film.frames[ply];
    if (isDead || isChanging()) return;
    if (film.kind === "grid") return ask("play", { cells: [cell] });
    if (frame.cells[cell] === "xo"[frame.side]) held = held === cell ? null : cell;
    else if (held !== null) return ask("play", { cells: [held, cell] });
    update();
  }

  function onStep(reached) {
    if (isDead || isSilent || !isChanging()) ply = reached;
    ask("look");
  }

  function onTyping(event) {
    if (event.key !== "Enter" || !typed.value.trim() || isChanging()) return;
    event.stopPropagation();
    ask("type", { text: typed.value });
    typed.value = "";
  }

  function onLetter(event) {
    const isLetter = /^[a-z0-9]$/i.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
    if (!isLetter || !root.contains(event.target)) return;
    event.stopPropagation();
    if (!event.target.matches("select")) typed.focus(); // which then gets this key
  }

  const viewer = createViewer(root, { onStep, onCell });
  const actions = add(root, "div", { class: "alakgo-row" });
  const typed = add(actions, "input", { type: "text", placeholder: "Type a move", "aria-label": "Type a move" });
  typed.addEventListener("keydown", onTyping);
  addEventListener("keydown", onLetter, true); // before JupyterLab takes it for a command
  const button = (text, ...request) => addButton(actions, text, text, () => ask(...request));
  const pass = button("Pass", "play", { cells: [] });
  const buttons = [pass, button("Undo", "undo"), button("Engine move", "move"), button("New game", "restart")];
  const back = button("Back to the game", "return");
  back.addEventListener("click", () => root.focus({ preventScroll: true })); // it is about to go
  const choices = add(root, "div", { class: "alakgo-row" });
  const seats = [0, 1].map((side) => addChoice(choices, (index) => ask("seat", { side, index })));
  const overlay = addChoice(choices, (index) => ask("overlay", { index }));
  const status = add(root, "div", { class: "alakgo-status", role: "status" });

  function update() {
    const view = model.get("_view"), film = model.get("_film"), isCurrent = view.ply === ply;
    viewer.show(film, ply, { ...(isCurrent && view.marks), held, hasRoom: view.overlay > 0 });
    root.setAttribute("aria-busy", sent !== null);
    pass.hidden = film.kind !== "grid";
    back.hidden = !view.is_variation;
    // A button that was really disabled would lose the focus, and with it the arrow keys.
    for (const each of [...buttons, back]) each.setAttribute("aria-disabled", isDead || isChanging());
    if (!isChanging()) {
      seats.forEach((seat, side) => seat(film.sides[side], view.players, view.seats[side]));
      overlay("show", view.overlays, view.overlay);
    }
    status.textContent = isDead ? DEAD : isSilent ? SILENT : isCurrent ? view.status : "";
  }

  function onView() {
    const view = model.get("_view");
    isDead = false;
    if (!sent || sent.request !== "look") ply = view.ply; // or else the user may have stepped on
    if (sent && view.heard === sent.id) {
      clearTimeout(timer);
      isSilent = false;
    }
    if (sent && view.answered === sent.id) sendNext();
    update();
  }

  function onDisconnection() {
    isDead = true;
    waiting = null;
    sendNext();
    update();
  }

  const handlers = { "change:_view": onView, "change:_film": onView, comm_live_update: onDisconnection };
  for (const [event, handler] of Object.entries(handlers)) model.on(event, handler);
  update();
  return () => {
    clearTimeout(timer);
    removeEventListener("keydown", onLetter, true);
    for (const [event, handler] of Object.entries(handlers)) model.off(event, handler);
  };
}

export default { render };
