// The widget's controls. It follows board.js, and leaves every rule to Python.

function addChoice(parent, caption, onChoice) {
  const label = add(parent, "label");
  const text = add(label, "span", {}, caption);
  const select = add(label, "select");
  select.addEventListener("change", () => onChoice(select.selectedIndex));
  return (newCaption, options, chosen) => {
    text.textContent = `${newCaption} `;
    select.setAttribute("aria-label", newCaption);
    select.replaceChildren(...options.map((option) => new Option(option)));
    select.selectedIndex = chosen;
  };
}

function render({ model, el }) {
  const root = add(el, "div", { class: "alakgo-board" });
  let held = null; // in Alak, the piece that has been picked up
  let ply = model.get("_view").ply;
  let sent = 0; // requests that Python has yet to answer

  function ask(request, details = {}) {
    held = null;
    sent += 1;
    model.send({ request, ply, ...details });
    update();
  }

  function onCell(cell) {
    const view = model.get("_view"), frame = view.film.frames[ply];
    if (sent) return;
    if (view.film.kind === "go") return ask("play", { cells: [cell] });
    if (frame.cells[cell] === "xo"[frame.side]) held = held === cell ? null : cell;
    else if (held !== null) return ask("play", { cells: [held, cell] });
    update();
  }

  function onStep(reached) {
    ply = reached;
    ask("look");
  }

  const viewer = createViewer(root, { onStep, onCell });
  const actions = add(root, "div", { class: "alakgo-row" });
  const pass = addButton(actions, "Pass", "Pass", () => ask("play", { cells: [] }));
  const buttons = [
    pass,
    addButton(actions, "Undo", "Undo", () => ask("undo")),
    addButton(actions, "Engine move", "Engine move", () => ask("move")),
    addButton(actions, "New game", "New game", () => ask("restart")),
  ];
  const choices = add(root, "div", { class: "alakgo-row" });
  const seats = [0, 1].map((side) => addChoice(choices, "", (index) => ask("seat", { side, index })));
  const overlay = addChoice(choices, "", (index) => ask("overlay", { index }));
  const status = add(root, "div", { class: "alakgo-status", role: "status" });

  function update() {
    const view = model.get("_view");
    const marks = view.ply === ply ? view.marks : {};
    viewer.show(view.film, ply, { ...marks, held, hasRoom: view.overlay > 0 });
    root.setAttribute("aria-busy", sent > 0);
    pass.hidden = view.film.kind !== "go";
    for (const button of buttons) button.disabled = sent > 0;
    status.textContent = view.status;
  }

  function onView() {
    const view = model.get("_view");
    if (sent <= 1) ply = view.ply; // or else the user has already stepped further
    seats.forEach((seat, side) => seat(view.sides[side], view.players, view.seats[side]));
    overlay("show", view.overlays, view.overlay);
    update();
  }

  function onAnswer() {
    sent = Math.max(sent - 1, 0);
    update();
  }

  model.on("change:_view", onView);
  model.on("msg:custom", onAnswer);
  onView();
  return () => {
    model.off("change:_view", onView);
    model.off("msg:custom", onAnswer);
  };
}

export default { render };
