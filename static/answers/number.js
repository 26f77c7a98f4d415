// Shows the slider, and keeps it and the typed number alike. Only the typed number is sent.

function joinSlider(slider) {
  const range = slider.querySelector("input");
  const typed = slider.parentElement.querySelector("[type=number]");
  // With no step, a slider has about a thousand positions.
  const decimals = Math.max(0, Math.ceil(2.5 - Math.log10(range.max - range.min)));
  const follow = () => {
    if (slider.classList.toggle("set", typed.value !== "")) range.value = typed.value;
  };
  const lead = () => {
    typed.value = range.step === "any" ? Number(range.valueAsNumber.toFixed(decimals)) : range.value;
    slider.classList.add("set");
  };
  typed.addEventListener("input", follow);
  range.addEventListener("input", lead);
  // A click on the very middle moves nothing, and is an answer too.
  range.addEventListener("click", lead);
  slider.hidden = false;
  follow();
}

document.querySelectorAll(".slider").forEach(joinSlider);
