// A line at the movie's time over each plot tagged "timeline". It is an element, so the plots are never redrawn for it.

import { h } from "./dom.js"

export class Cursors {
  constructor() {
    this.lines = new Map()
  }

  /** Look for plots again: they come and go with the series. */
  find() {
    const views = [...Bokeh.index.all_views()].filter((view) => view.model.tags?.includes("timeline") && view.frame)
    this.lines = new Map(views.map((view) => [view, this.lines.get(view) ?? newLine(view)]))
  }

  move(time) {
    for (const [{ frame }, line] of this.lines) {
      const [x, { left, right, top, height }] = [frame.x_scale.compute(time), frame.bbox]
      Object.assign(line.style, { transform: `translate(${x}px, ${top}px)`, height: `${height}px` })
      line.hidden = !(x >= left - 1 && x <= right + 1)
    }
  }
}

function newLine(view) {
  const line = h("", { "data-testid": "cursor" })
  line.style.cssText = "position:absolute; left:-1px; top:0; width:2px; background:var(--text); pointer-events:none; will-change:transform"
  view.canvas_view.events_el.append(line)
  return line
}
