// The browser's end of bridge.py.

import { ask } from "./asking.js"
import { announce, h, toast } from "./dom.js"
import { connect, remember } from "./shell.js"

export function render({ model, document, send, receive, watch }) {
  model.address = location.origin + location.pathname
  receive((message) => {
    if (message.question) {
      ask(message, (text) => send({ answer: message.number, text }))
    } else if (message.top) {
      requestAnimationFrame(() => scrollTo(0, 0)) // By then, a tab that the same link chose has scrolled into view.
    } else {
      toast(message.text, message.kind)
      announce("poll")
    }
  })
  watch("query", () => remember(model.query))
  // Fields can be used before this script has loaded. The Label page has none, and keeps its own address.
  if (model.query.page !== "label") remember(model.query)
  const markBusy = () => window.document.querySelector("main").setAttribute("aria-busy", model.busy)
  watch("busy", markBusy)
  markBusy()
  connect(send, document)
  return h("span")
}
