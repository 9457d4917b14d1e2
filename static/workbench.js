// Asks before the page is left with a prompt that has not been tried.
addEventListener("DOMContentLoaded", () => {
  const prompt = document.getElementById("id_prompt");
  if (!prompt) return;
  let sent = false;
  prompt.form.addEventListener("submit", () => { sent = true; });
  addEventListener("beforeunload", (event) => {
    if (!sent && prompt.value !== prompt.defaultValue) event.preventDefault();
  });
});
