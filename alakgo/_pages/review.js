// The board of a review, and its curves. It follows board.js, and steps through the game or one better line.

const WIDTH = 360, HEIGHT = 140, LEFT = 44, RIGHT = 10, TOP = 24, BOTTOM = 20, GREY = "#718096";

// Draws a figure by the moves played, and returns what puts its cursor on one of them.
function drawCurve(parent, game, curve, onPly) {
  const svg = add(parent, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": curve.title });
  const plies = Object.keys(curve.values).map(Number), first = plies[0], span = Math.max(plies.at(-1) - first, 1);
  const [low, level, high] = curve.ticks.map(([value]) => value), floor = HEIGHT - BOTTOM;
  const x = (ply) => LEFT + ((ply - first) / span) * (WIDTH - LEFT - RIGHT);
  const y = (value) => floor - ((value - low) / (high - low)) * (floor - TOP);
  const label = (text, x, y, anchor) => add(svg, "text", { x, y, "font-size": 12, "text-anchor": anchor, fill: "#1a202c" }, text);
  label(curve.title, LEFT, 14, "start");
  for (const [value, text] of curve.ticks) {
    label(text, LEFT - 5, y(value) + 4, "end");
    add(svg, "path", { d: `M${LEFT} ${y(value)}H${WIDTH - RIGHT}`, stroke: value === level ? GREY : "#e2e8f0" });
  }
  label(`move ${first}`, LEFT, HEIGHT - 4, "start");
  label(plies.at(-1), WIDTH - RIGHT, HEIGHT - 4, "end");
  const points = plies.map((ply) => `${x(ply)},${y(curve.values[ply])}`).join(" ");
  add(svg, "polyline", { points, fill: "none", stroke: BLUE, "stroke-width": 1.5 });
  for (const ply of game.falls) add(svg, "circle", { cx: x(ply), cy: y(curve.values[ply]), r: 3.5, fill: "white", stroke: GREY });
  for (const { number } of game.mistakes) {
    const cx = x(number), cy = y(curve.values[number]);
    add(svg, "circle", { cx, cy, r: 3.5, fill: RED });
    if (number in curve.saved) add(svg, "path", { d: `M${cx} ${cy}V${y(curve.saved[number])}`, stroke: RED, "stroke-width": 2.5 });
  }
  const cursor = add(svg, "path", { stroke: INK, "stroke-dasharray": "3 2", class: "alakgo-cursor" });
  svg.addEventListener("click", (event) => {
    const box = svg.getBoundingClientRect(), across = ((event.clientX - box.left) / box.width) * WIDTH;
    onPly(first + Math.max(0, Math.min(Math.round(((across - LEFT) / (WIDTH - LEFT - RIGHT)) * span), span)));
  });
  return (ply) => cursor.setAttribute("d", ply in curve.values ? `M${x(ply)} ${TOP}V${floor}` : "M0 0");
}

function showReview(game) {
  const ids = ["viewer", "verdict", "comment", "line", "back", "owners", "mistakes", "curves"];
  const [root, verdict, comment, line, back, owners, list, curves] = ids.map((id) => document.getElementById(id));
  const viewer = createViewer(root, { onStep: (reached) => show(mistake, reached), ownsPage: true });
  const cursors = game.curves.map((curve) => drawCurve(curves, game, curve, (reached) => show(null, reached)));
  let mistake = null, ply = 0; // a mistake, while its better line is shown

  function show(shown, reached) {
    [mistake, ply] = [shown && reached >= shown.number ? shown : null, reached]; // a step back leaves the line
    const before = mistake ? mistake.number - 1 : null;
    const frames = mistake ? [...game.frames.slice(0, before + 1), ...mistake.frames] : game.frames;
    const tenths = !mistake && owners?.checked && game.owners[ply];
    viewer.show({ ...game, frames }, ply, { owners: tenths && tenths.map((each) => each / 10), numberedAfter: before });
    verdict.textContent = mistake ? mistake.words : game.verdicts[ply] ?? "This move is not reviewed.";
    comment.textContent = mistake ? "" : game.comments[ply] ?? "";
    comment.hidden = !comment.textContent;
    line.hidden = !mistake;
    root.classList.toggle("in-line", !line.hidden);
    for (const moveCursor of cursors) moveCursor(mistake?.number ?? ply);
  }

  function jump(shown, reached) {
    show(shown, reached);
    root.focus({ preventScroll: true });
    root.scrollIntoView({ block: "nearest" }); // on a phone it is far above the list
  }

  for (const each of game.mistakes) {
    const row = add(list, "div", { class: "alakgo-row" });
    addButton(row, each.played, `Show move ${each.number}`, () => jump(null, each.number));
    add(row, "span", {}, each.cost);
    addButton(row, each.better, `Show the better line for move ${each.number}`, () => jump(each, each.number));
  }
  back.addEventListener("click", () => jump(null, mistake.number));
  owners?.addEventListener("change", () => show(mistake, ply));
  show(null, game.mistakes[0]?.number ?? game.frames.length - 1);
}
