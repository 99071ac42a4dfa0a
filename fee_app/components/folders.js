// A dialog that browses the server's folders.

import { call } from "./api.js"
import { ask } from "./asking.js"
import { dialog, h, toast } from "./dom.js"

const UNITS = ["B", "kB", "MB", "GB", "TB"]

/**
 * Let the owner pick a file, or also a folder if `folders`, beginning at the path `start`. Calls `chosen(path)`.
 * With `uploads` she can also list the files that she has uploaded, to choose or delete one.
 */
export function browse({ title, start, folders, uploads }, chosen) {
  const place = h("input", { ariaLabel: "Folder", spellcheck: false, onchange: () => open(place.value) })
  const filter = h("input", { ariaLabel: "Name contains", placeholder: "Name contains", type: "search" })
  const up = h("button", { onclick: () => open(listing.parent), ariaLabel: "Up one folder" }, "↑ Up")
  const entries = h(".entries")
  const status = h("span.gap.faint")
  const use = folders && h("button.primary", { onclick: () => finish(listing.folder) }, "Use this folder")
  const earlier = uploads && h("button", { onclick: () => listUploads() }, "Uploaded files")
  const content = h(".stack.folders", h(".row", up, place, filter), entries, h(".row", status, earlier, use))
  const box = dialog(h("h2", title), content)
  let listing = { folder: start, parent: start }
  let latest = 0

  function finish(path) {
    box.close()
    chosen(path)
  }

  function entry({ name, path, size }) {
    if (size === null) return h("button.entry.folder", { onclick: () => open(path) }, `${name}/`)
    return h("button.entry", { onclick: () => finish(path) }, name, h("span.faint", sizeInWords(size)))
  }

  function uploadedEntry(file) {
    const question = `Delete the uploaded copy of ${file.name}? Links that name it will stop working.`
    const confirm = () => ask({ question, action: "Delete", text: null }, () => listUploads({ delete: file.path }))
    const remove = h("button.small", { onclick: confirm, ariaLabel: `Delete ${file.name}` }, "Delete")
    const time = new Date(1000 * file.time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })
    return h(".upload", entry(file), h("span.faint", time), file.used_by ? `Used by ${file.used_by}` : remove)
  }

  /** Show the uploaded files, after deleting one if `body` asks for that. */
  async function listUploads(body) {
    latest += 1
    try {
      const { files } = await call("uploaded", { body })
      entries.replaceChildren(...files.map(uploadedEntry))
      status.textContent = files.length ? "These were uploaded to this project." : "Nothing has been uploaded."
    } catch (error) {
      toast(error.message)
    }
  }

  function open(path) {
    filter.value = ""
    list(path)
  }

  async function list(path) {
    latest += 1
    const mine = latest
    try {
      const reply = await call("folders", { parameters: { path, match: filter.value }, patience: 60000 })
      if (mine !== latest) return
      listing = reply
    } catch (error) {
      toast(error.message)
      return
    }
    place.value = listing.folder
    up.disabled = listing.parent === listing.folder
    entries.replaceChildren(...listing.entries.map(entry))
    entries.scrollTop = 0
    status.textContent = countInWords(listing)
  }

  filter.addEventListener("input", () => list(listing.folder))
  open(start)
}

function countInWords({ entries, count }) {
  if (!count) return "There is nothing here."
  if (count === entries.length) return ""
  return `These are the first ${entries.length} of ${count.toLocaleString("en")}. Type part of a name to find the others.`
}

function sizeInWords(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1)
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${UNITS[power]}`
}
