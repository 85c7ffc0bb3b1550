// What every page gets: times in the reader's zone, deadlines that count down, and a menu that closes.

const language = document.documentElement.lang;
const locale = navigator.languages.find((tag) => tag.startsWith(language.slice(0, 2))) ?? language;
const timeZone = document.documentElement.dataset.zone || undefined; // Their own choice, else the browser's.
// Portuguese spells a medium date out, which is too long for a row. In English a short one is ambiguous.
const dateStyle = language === "en" ? "medium" : "short";
const exact = new Intl.DateTimeFormat(locale, { dateStyle, timeStyle: "long", timeZone });
const brief = new Intl.DateTimeFormat(locale, { dateStyle, timeStyle: "short", timeZone });
const relative = new Intl.RelativeTimeFormat(locale);
const UNITS = [["day", 86400, 2], ["hour", 3600, 1.5], ["minute", 60, 1], ["second", 1, 0]];
const SOON_SECONDS = 600;

function draw() {
  for (const element of document.querySelectorAll("time[data-format]")) {
    const moment = new Date(element.dateTime);
    const format = element.dataset.format;
    let text = (format === "exact" ? exact : brief).format(moment);
    if (format === "relative") {
      const seconds = (moment - Date.now()) / 1000;
      const [unit, size] = UNITS.find(([, length, least]) => Math.abs(seconds) >= length * least);
      // The last minutes are never overstated.
      text = relative.format((size > 60 ? Math.round : Math.trunc)(seconds / size), unit);
      element.classList.toggle("soon", seconds < SOON_SECONDS);
    }
    element.title ||= exact.format(moment);
    if (element.textContent !== text) element.textContent = text;
  }
}

draw();
setInterval(draw, 1000);
for (const name of ["htmx:oobAfterSwap", "htmx:afterSwap", "redrawn"]) document.addEventListener(name, draw);

const menu = document.querySelector(".menu");
if (menu) {
  document.addEventListener("click", (event) => (menu.open &&= menu.contains(event.target)));
  document.addEventListener("keydown", (event) => (menu.open &&= event.key !== "Escape"));
}
