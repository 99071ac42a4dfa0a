// The help that `?` opens: the keys, the guideline and its pinned examples.

import { ANSWERS, wordFor } from "./answers.js"
import { call } from "./api.js"
import { config, dialog, h, toast } from "./dom.js"
import { thumbnails } from "./lightbox.js"

const KEYS = [...ANSWERS.map(({ key, text }) => [key, text]), ["Z", "Undo"], ["?", "This help"]]
const SIGHTED_KEYS = [["G", "Grid mode"], ["R", "Related images"], ["S", "Show the score"], ["C", "Write a note"]]

/** `ticket` is the image on screen, which the owner may pin. `revised` is told each new version. */
export async function openGuideline(ticket, revised) {
  const body = h(".stack.guideline", "Loading…")
  const keys = [...KEYS, ...(config.blind ? [] : SIGHTED_KEYS)].flatMap(([key, text]) => [h("dt", h("kbd", key)), h("dd", text)])
  const box = dialog(h(".help", body, h(".stack", h("h2", "Keys"), h("dl", keys))))
  box.addEventListener("keydown", (event) => event.key === "?" && !event.target.matches("textarea") && (event.stopPropagation(), box.close()))

  async function load(change) {
    try {
      const { version, text, examples } = await call("guideline", { body: change })
      const editor = h("textarea", { value: text, rows: 9, "aria-label": "Guideline" })
      const cards = examples.map(([id, label]) => ({ id, kind: label, badge: wordFor(label) }))
      const button = (words, change) => h("button", { onclick: () => load(change()) }, words)
      const pins = ANSWERS.slice(0, 2).map(({ label, text }) => button(`Pin this image as ${text}`, () => ({ ticket, label })))
      const figures = thumbnails(cards)
      const unpin = (card) => h("button.small", { onclick: (event) => (event.stopPropagation(), load({ ticket: card.id })) }, "Unpin")
      if (config.owner) figures.forEach((figure, index) => figure.lastChild.append(unpin(cards[index])))
      body.replaceChildren(
        h("h2", "Guideline ", h("span.faint", `version ${version}`)),
        config.owner ? editor : h("p.prose", text),
        config.owner ? h(".row", button("Save as a new version", () => ({ text: editor.value })), ticket && pins) : "",
        h(".gallery", figures),
      )
      revised(version)
    } catch (error) {
      toast(error.message)
    }
  }
  await load()
}
