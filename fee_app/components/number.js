// The browser's end of `NumberField`.

import { h, symbols, toast } from "./dom.js"

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i
const DIRECTIONS = { ArrowUp: 1, ArrowDown: -1 }

/** The inputs whose text was refused, each with the reason. */
const refused = new Map()

export function render({ model, watch, ended }) {
  const title = h("span.control-title")
  const input = h("input", { spellcheck: false, autocomplete: "off", onchange: take, onkeydown: press })
  const fault = h("p.control-fault")

  function show() {
    title.replaceChildren(...symbols(model.label))
    input.ariaLabel = model.label
    input.placeholder = model.placeholder
    input.disabled = model.disabled
    if (model.disabled) showValue()
  }

  function showValue() {
    input.value = model.value ?? ""
    complain("")
  }

  function complain(need) {
    fault.textContent = need && `Give ${need}.`
    input.ariaInvalid = Boolean(need)
    if (need) refused.set(input, `“${model.label}” must be ${need}, not “${input.value}”.`)
    else refused.delete(input)
  }

  function take() {
    const text = input.value.trim().replace("−", "-")
    const need = text && unmetNeed(text, model)
    complain(need)
    if (!need) model.value = text ? Number(text) : null
  }

  function press(event) {
    if (event.key === "Escape") showValue()
    if (!DIRECTIONS[event.key] || unmetNeed(input.value, model)) return
    event.preventDefault()
    const next = Number((Number(input.value) + DIRECTIONS[event.key] * model.step).toPrecision(12))
    input.value = Math.min(Math.max(next, model.start ?? -Infinity), model.end ?? Infinity)
    take()
  }

  input.addEventListener("input", () => complain(""))
  input.addEventListener("blur", take) // A change that only undoes the typing since the last one fires no event.
  ended.addEventListener("abort", () => refused.delete(input))
  for (const name of ["label", "disabled", "placeholder"]) watch(name, show)
  watch("value", showValue)
  show()
  showValue()
  return h(".control", title, input, fault)
}

/** Returns what a field needs that this text is not, or nothing if it will do. */
function unmetNeed(text, { whole, start, end }) {
  const value = Number(text)
  if (whole && !(NUMBER.test(text) && Number.isSafeInteger(value))) return "a whole number, in plain digits"
  if (!NUMBER.test(text) || !Number.isFinite(value)) return "a number such as 2.5"
  if (start !== null && value < start) return `at least ${start}`
  if (end !== null && value > end) return `at most ${end}`
  return ""
}

/** A button among the settings must not act on a field's old number while the field shows something else. */
function holdButtons(event) {
  const within = (selector) => event.composedPath().some((element) => element.matches?.(selector))
  const input = [...refused.keys()].find((each) => each.isConnected)
  if (!input || !within(".frame-side") || !within(".bk-btn") || within(".repeats")) return
  event.stopImmediatePropagation()
  toast(refused.get(input))
  input.focus()
}
window.addEventListener("click", holdButtons, { capture: true })
