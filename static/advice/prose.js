// Logs each unfolding of reasoning, and each link that is opened, by any button or key.
// Which link it is, is not kept. A footnote's link has no target, and is not counted.

for (const type of ["click", "auxclick"]) {
  addEventListener(type, ({ target, button }) => {
    const passage = target.closest?.(".passage a[target]")?.closest(".passage[data-panel]");
    if (passage && button < 2) pageEvents.log(Number(passage.dataset.panel), "click");
  });
}

addEventListener("toggle", ({ target }) => {
  const owner = target.matches(".reasoning[open]") && target.closest("[data-panel]");
  if (owner) pageEvents.log(Number(owner.dataset.panel), "unfold");
}, { capture: true });
