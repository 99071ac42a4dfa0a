// The browser's end of `PathField`.

import { call } from "./api.js"
import { config, h, symbols, toast } from "./dom.js"
import { browse } from "./folders.js"

const HOUR = 3600e3

export function render({ model, watch }) {
  const title = h("span.control-title")
  const input = h("input", { spellcheck: false, autocomplete: "off" })
  const chooser = h("input", { type: "file", hidden: true, onchange: upload })
  const browser = h("button.link", { onclick: openBrowser }, "Browse…")
  const uploader = h("button.link", { onclick: () => chooser.click() }, "Upload…")

  function take(path) {
    const before = model.several ? input.value.trim() : ""
    model.value = before ? `${before}, ${path}` : path
    show()
    input.scrollLeft = input.scrollWidth // The end of a path says the most.
  }

  function openBrowser() {
    const start = model.several ? input.value.split(",").at(-1) : input.value
    browse({ title: model.label, start: start.trim(), folders: model.folders, uploads: model.upload }, take)
  }

  async function upload() {
    const [file] = chooser.files
    if (!file) return
    if (!model.several) model.value = "" // The file before must not be used while this one is on its way.
    uploader.disabled = true
    uploader.textContent = "Uploading…"
    try {
      const reply = await call("uploads", { parameters: { name: file.name }, body: file, patience: HOUR })
      take(reply.path)
    } catch (error) {
      toast(error.message)
    }
    chooser.value = "" // Otherwise the same file could not be chosen again once it has been corrected.
    uploader.disabled = false
    uploader.textContent = "Upload…"
  }

  function show() {
    const mayBrowse = config.may.manage && !model.disabled
    title.replaceChildren(...symbols(model.label))
    input.value = model.value
    input.title = model.value
    input.ariaLabel = model.label
    input.placeholder = model.placeholder
    input.disabled = model.disabled
    browser.hidden = !mayBrowse
    uploader.hidden = !mayBrowse || !model.upload
    browser.title = `Browse the server for: ${model.label}`
    uploader.title = `Upload from this computer: ${model.label}`
  }

  input.addEventListener("change", () => {
    model.value = input.value
  })
  for (const name of ["value", "label", "disabled", "placeholder"]) watch(name, show)
  show()
  return h(".control", h(".control-head", title, browser, uploader), input, chooser)
}
