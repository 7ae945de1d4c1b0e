// The classes as the user edits them: the legend, the highlight, and the CSV.
// Names reach the page only as text nodes and input values, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const classes = new Map(data.classes.map((item) => [item.value, item]));
const caption = (item) => `${item.value}  ${item.name}`;
let highlighted = [];

// Whatever shows a class is drawn again after every change.
const views = [];
const refresh = () => views.forEach((draw) => draw());
function addView(draw) {
  views.push(draw);
  draw();
}

const isHighlighted = (...values) => String(values) === String(highlighted);
const isFaded = (value) => highlighted.length > 0 && !highlighted.includes(value);
function toggleHighlight(...values) {
  highlighted = isHighlighted(...values) ? [] : values;
  refresh();
}

for (const row of byId("legend").tBodies[0].rows) {
  const item = classes.get(Number(row.dataset.value));
  const [color, name] = row.querySelectorAll("input");
  for (const [key, input] of Object.entries({ color, name })) {
    input.oninput = () => {
      item[key] = input.value;
      refresh();
    };
  }
  row.onclick = (event) => {
    // Placing the cursor in a name must not switch its highlight off.
    const editing = event.target.tagName === "INPUT";
    if (!editing || !isHighlighted(item.value)) toggleHighlight(item.value);
  };
  row.onkeydown = (event) => {
    if (event.target === row && event.key === "Enter") toggleHighlight(item.value);
  };
  addView(() => {
    row.classList.toggle("highlighted", highlighted.includes(item.value));
    row.style.setProperty("--color", item.color);
    if (name.value !== item.name) name.value = item.name;
    if (color.value !== item.color) color.value = item.color;
  });
}

// Merging is giving one name, so it takes along the classes that already share the old one.
function merge(kept, absorbed) {
  const oldName = absorbed.name;
  for (const item of classes.values()) {
    if (item.name === oldName) Object.assign(item, { name: kept.name, color: kept.color });
  }
  refresh();
}

function csvCell(text) {
  const guard = data.formulaStarts.some((start) => text.startsWith(start)) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

byId("save").onclick = () => {
  const rows = data.classes.map((item) => `${item.value},${csvCell(item.name)},${item.color}`);
  // Excel needs the byte order mark to show accents.
  const text = ["\ufeffvalue,name,color", ...rows, ""].join("\r\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = data.csvName;
  link.click();
};
