// The rows of the page that asks about several criteria: a choice opens the next, and the last one sends them all.
(() => {
  const review = document.getElementById("review");
  const rows = () => [...review.querySelectorAll(".ask")];
  const answerOf = (row) => row.querySelector("[data-answer]");
  const firstBlank = () => rows().find((row) => !answerOf(row).value);

  let choices = 0;

  function open(row) {
    for (const each of rows()) {
      each.ariaCurrent = each === row ? "step" : null;
      for (const button of each.querySelectorAll("[data-choice]")) {
        button.ariaPressed = String(button.value === answerOf(each).value);
      }
    }
    const panel = row.parentElement;
    panel.scrollTop = row.offsetTop - panel.clientHeight / 8;
  }

  function choose(row, choice) {
    answerOf(row).value = choice;
    row.dataset.chosen = ++choices;
    const next = firstBlank();
    open(next ?? row);
    if (!next) row.closest("form").requestSubmit();
  }

  // A choice that was never sent is simply cleared. The server withdraws one that it has.
  function undo(button) {
    const answered = rows().filter((each) => answerOf(each).value);
    const row = answered.sort((a, b) => (a.dataset.chosen ?? 0) - (b.dataset.chosen ?? 0)).at(-1);
    if (row && !row.hasAttribute("data-saved")) {
      answerOf(row).value = "";
      open(row);
      return;
    }
    button.form.elements.saved.value = row?.querySelector("[name=lease]").value ?? "";
    button.dataset.step = row ? "0" : "-1";
    htmx.trigger(button, "withdraw");
  }

  review.addEventListener("click", ({ target }) => {
    const button = target.closest(".asks button");
    if (!button || !review.hasAttribute("data-ready")) return;
    if (button.matches("[data-choice]")) choose(button.closest(".ask"), button.value);
    else if (button.matches("[data-open]")) open(button.closest(".ask"));
    else undo(button);
  });

  review.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target === review && rows().length) open(firstBlank() ?? rows()[0]);
  });
})();
