"use strict";

// Set before the body is parsed, so that thousands of cases are never laid out at once.
document.documentElement.classList.add("scripted");

function filterCases(list) {
  const page = 25;
  const cases = [...list.querySelectorAll(".case")];
  const search = list.querySelector("input");
  const menus = [...list.querySelectorAll("select")];
  const more = list.querySelector("button");
  let texts = null;
  let limit = page;

  function update() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) texts ??= cases.map((row) => row.textContent.toLowerCase());
    const chosen = menus.filter((menu) => menu.value);
    let found = 0;
    cases.forEach((row, index) => {
      const matches =
        chosen.every((menu) => row.dataset[menu.name] === menu.value) &&
        words.every((word) => texts[index].includes(word));
      if (matches) found += 1;
      row.classList.toggle("shown", matches && found <= limit);
    });
    const [shown, total] = [Math.min(found, limit), found].map((n) => n.toLocaleString("en"));
    list.querySelector("output").value = found ? `${shown} of ${total}` : "No case matches";
    more.hidden = found <= limit;
  }

  list.addEventListener("input", () => {
    limit = page;
    update();
  });
  more.addEventListener("click", () => {
    limit += 4 * page;
    update();
  });
  update();
}

// Not at DOMContentLoaded: going back to the page restores the filters only after that.
addEventListener("pageshow", () => document.querySelectorAll(".cases").forEach(filterCases), {
  once: true,
});
