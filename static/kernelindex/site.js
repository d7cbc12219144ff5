// Pages work without this file. The copy buttons, which would do nothing then, stay hidden until it runs.
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // The clipboard API exists only on https and localhost.
  const area = document.body.appendChild(document.createElement("textarea"));
  area.value = text;
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  if (!copied) throw new Error("copy refused");
}

for (const button of document.querySelectorAll("[data-copy], [data-copy-from]")) {
  button.hidden = false;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    const text = button.dataset.copy ?? document.getElementById(button.dataset.copyFrom).textContent;
    button.textContent = await copy(text).then(() => "Copied", () => "Select it to copy");
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

// After Back, a picker or a filter box must name what the page shows, and not what was chosen before leaving it.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  for (const field of document.querySelectorAll("form:not([method=post]) [autocomplete=off]")) field.form.reset();
});

// A page that waits for background work looks again by itself.
if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 2000);

// While imports fill the catalog, all below the search box is kept up to date, unless a link or a form there is in use.
async function followImports() {
  if (!document.querySelector(".imports")) return;
  const reply = document.hidden ? null : await fetch(location.href).catch(() => null);
  const page = reply?.ok && new DOMParser().parseFromString(await reply.text(), "text/html");
  if (page && !document.querySelector(".hero ~ * :is(a:hover, :focus-visible, form :focus)")) {
    for (const part of document.querySelectorAll(".hero ~ *")) part.remove();
    document.querySelector(".hero").after(...page.querySelectorAll(".hero ~ *"));
  }
  setTimeout(followImports, 2000);
}
setTimeout(followImports, 2000);
