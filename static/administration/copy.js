// Browsers offer the clipboard only over HTTPS or on loopback. Elsewhere, one click on the text selects it all.
for (const button of document.querySelectorAll("[data-copied]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.closest("section").querySelector(".secret").textContent);
    button.textContent = button.dataset.copied;
  });
}
