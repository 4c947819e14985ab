// The board of a review. It follows board.js, and steps through the game or one better line.

function showReview(game) {
  const [verdict, back, owners, list] = ["verdict", "back", "owners", "mistakes"].map((id) => document.getElementById(id));
  const root = document.getElementById("viewer"), viewer = createViewer(root, { onStep: (reached) => show(mistake, reached) });
  let mistake = null, ply = 0; // a mistake, while its better line is shown

  function show(shown, reached) {
    [mistake, ply] = [shown, reached];
    const before = mistake ? mistake.number - 1 : Infinity, isInLine = ply > before;
    const frames = mistake ? [...game.frames.slice(0, before + 1), ...mistake.frames] : game.frames;
    const tenths = !isInLine && owners?.checked && game.owners[ply];
    viewer.show({ ...game, frames }, ply, { owners: tenths && tenths.map((each) => each / 10) });
    verdict.textContent = isInLine ? mistake.words : game.verdicts[ply] ?? "This move is not reviewed.";
    back.hidden = !mistake;
  }

  function jump(shown, reached) {
    show(shown, reached);
    root.focus(); // so that the arrow keys step on from here
  }

  for (const each of game.mistakes) {
    const row = add(list, "div", { class: "alakgo-row" });
    addButton(row, each.played, `Show move ${each.number}`, () => jump(null, each.number));
    add(row, "span", {}, each.cost);
    addButton(row, each.better, `Show the better line for move ${each.number}`, () => jump(each, each.number));
  }
  back.addEventListener("click", () => jump(null, Math.min(ply, mistake.number)));
  owners?.addEventListener("change", () => show(mistake, ply));
  show(null, game.mistakes[0]?.number ?? game.frames.length - 1);
}
