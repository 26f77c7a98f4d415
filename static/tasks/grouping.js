// Shows the example under the pointer at a larger size, below the item.

function magnifyExamples(groups) {
  const lens = Object.assign(new Image(), { className: "lens", alt: "" });
  document.querySelector(".subject").append(lens);
  groups.addEventListener("pointerover", ({ target }) => {
    if (target.src) lens.src = target.src;
  });
  groups.addEventListener("pointerleave", () => lens.removeAttribute("src"));
}

document.querySelectorAll(".groups:has(img)").forEach(magnifyExamples);
