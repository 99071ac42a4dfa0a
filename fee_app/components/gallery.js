import { h } from "./dom.js"
import { thumbnails } from "./lightbox.js"

export function render({ model }) {
  const grid = h(".gallery", { "data-testid": "gallery" })
  const fill = () => grid.replaceChildren(...thumbnails(model.cards))
  model.on("cards", fill)
  fill()
  return grid
}
