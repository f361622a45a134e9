// The tab keeps the random value that picks the arms until the last page, so a reload keeps them.
try {
  const name = `draw ${document.body.dataset.edition}`, input = document.querySelector("#welcome [name=draw]");
  if (input) input.value = sessionStorage[name] ??= crypto.getRandomValues(new Uint32Array(2)).join("");
  if (document.getElementById("finished")) sessionStorage.removeItem(name);
} catch {}
