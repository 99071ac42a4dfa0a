import { announce, h, toast } from "./dom.js"
import { connect, remember } from "./shell.js"

export function render({ model }) {
  model.address = location.origin + location.pathname
  model.on("msg:custom", ({ text, kind }) => (toast(text, kind), announce("poll")))
  model.on("view", () => remember(model.view))
  connect((view) => model.send_msg(view), model.document)
  return h("span")
}
