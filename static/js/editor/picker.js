// tools.widgets.NamePicker. Names that are still in the text field are sent with the form too.
import { on } from "../ui/events.js";

const FIELD = "[data-picker] > input";

function pick(field) {
  const picker = field.parentElement;
  for (const name of field.value.split(/[\s,]+/).filter(Boolean)) {
    let box = [...picker.querySelectorAll("[type=checkbox]")].find((each) => each.value === name);
    if (!box) {
      const label = picker.querySelector("template").content.firstElementChild.cloneNode(true);
      box = label.querySelector("input");
      box.value = label.querySelector("span").textContent = name;
      field.before(label);
    }
    box.checked = true;
  }
  field.value = "";
}

on("keydown", FIELD, (field, event) => {
  if ((event.key !== "Enter" && event.key !== ",") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  pick(field);
});
// Choosing a suggestion is the one input that is neither typing nor pasting.
on("input", FIELD, (field, event) => [undefined, "insertReplacementText"].includes(event.inputType) && pick(field));
