// The button that sets a what-if panel's controls back to the item's own values.

for (const button of document.querySelectorAll("form[data-timed] [data-reset]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    for (const control of button.closest(".live").querySelectorAll("[data-original]")) {
      control.value = control.dataset.original;
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
  });
}
