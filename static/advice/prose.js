// Logs each link that is opened, by any button or key. Which one it is, is not kept.

for (const type of ["click", "auxclick"]) {
  addEventListener(type, ({ target, button }) => {
    const passage = target.closest?.(".passage a")?.closest(".passage[data-panel]");
    if (passage && button < 2) pageEvents.log(Number(passage.dataset.panel), "click");
  });
}
