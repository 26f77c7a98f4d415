// Where each group or candidate has pictures, shows one of them enlarged, by the item.

function enlargeExamples(lens) {
  const groups = document.querySelectorAll(".compared [role=group]:has(.pictures)");
  const large = Object.assign(new Image(), { alt: "" });
  let shown;
  const enlarge = (picture) => {
    if (!picture || picture === shown) return;
    shown?.classList.remove("enlarged");
    (shown = picture).classList.add("enlarged");
    large.src = picture.src;
    lens.append(large);
  };
  for (const group of groups) {
    const pictures = [...group.querySelectorAll(".pictures img")];
    // Its label no longer covers it, so that looking at a picture never changes the answer.
    group.classList.add("enlarges");
    const point = ({ target }) => pictures.includes(target) && enlarge(target);
    group.addEventListener("pointermove", (event) => event.pointerType === "mouse" && point(event));
    group.addEventListener("click", point);
    group.tabIndex = 0;
    group.addEventListener("focus", () => group.matches(":focus-visible") && enlarge(pictures[0]));
    group.addEventListener("keydown", (event) => {
      if (event.target !== group || event.altKey || event.metaKey) return;
      const step = stepOf(event.key, pictures);
      if (step) {
        enlarge(pictures[Math.min(Math.max(pictures.indexOf(shown) + step, 0), pictures.length - 1)]);
        shown.scrollIntoView({ block: "nearest" });
      } else if (event.key === " " || event.key === "Enter") {
        group.querySelector("input")?.click();
      } else return;
      event.preventDefault();
    });
  }
  lens.hidden = false;
}

// How many pictures further on a key moves.
function stepOf(key, pictures) {
  const topOf = (picture) => picture.getBoundingClientRect().top;
  const row = pictures.filter((picture) => topOf(picture) === topOf(pictures[0])).length;
  const right = getComputedStyle(pictures[0]).direction === "rtl" ? -1 : 1;
  return { ArrowRight: right, ArrowLeft: -right, ArrowDown: row, ArrowUp: -row }[key];
}

document.querySelectorAll(".lens").forEach(enlargeExamples);
