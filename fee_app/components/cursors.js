// A line at the movie's time over each plot tagged "timeline". It is an element, so the plots are not redrawn for it.

import { h } from "./dom.js"

const LINE_STYLE =
  "position: absolute; left: -1px; top: 0; width: 2px; background: var(--text); pointer-events: none; will-change: transform"

export class Cursors {
  #lines = new Map() // by Bokeh's view of each plot

  /** The Range1d that the plots share, if there are any plots. */
  get limits() {
    const [plot] = this.#lines.keys()
    return plot?.model.x_range
  }

  /** Look for the plots again, since they come and go with the page's settings. */
  find() {
    if (this.#areComplete()) return
    const views = [...globalThis.Bokeh.index.all_views()]
    const plots = views.filter((view) => view.model.tags?.includes("timeline") && view.frame && view.el.isConnected)
    this.#lines = new Map(plots.map((plot) => [plot, this.#lines.get(plot) ?? newLine(plot)]))
  }

  /** The rows are replaced together, and the last one has the time axis. */
  #areComplete() {
    const plots = [...this.#lines.keys()]
    return plots.every((plot) => plot.el.isConnected) && plots.at(-1)?.model.below.some((axis) => axis.visible)
  }

  /** Take the lines off the plots, which may go on to show another movie. */
  remove() {
    for (const line of this.#lines.values()) line.remove()
  }

  move(time) {
    for (const [{ frame }, line] of this.#lines) {
      const x = frame.x_scale.compute(time)
      const { left, right, top, height } = frame.bbox
      line.style.transform = `translate(${x}px, ${top}px)`
      line.style.height = `${height}px`
      line.hidden = !(x >= left - 1 && x <= right + 1)
    }
  }

  /** If a time is beyond the plots, slide them until it is a `share` of the way across, but not past the movie. */
  follow(time, share, times) {
    const { limits } = this
    if (!limits || (time >= limits.start && time <= limits.end)) return
    const width = limits.end - limits.start
    const margin = 0.02 * width
    const earliest = times[0] - margin
    const latest = times.at(-1) + margin - width
    const start = Math.max(earliest, Math.min(latest, time - share * width))
    limits.setv({ start, end: start + width })
  }

  /** Return [start, end] of the zoom, or [null, null] if the plots are as they opened. */
  zoom() {
    const { start, end, reset_start, reset_end } = this.limits
    return start === reset_start && end === reset_end ? [null, null] : [start, end]
  }
}

function newLine(plot) {
  const line = h("", { "data-testid": "cursor" })
  line.style.cssText = LINE_STYLE
  plot.canvas_view.events_el.append(line)
  return line
}
