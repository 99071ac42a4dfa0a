// Jobs, visible from every page.

import { call } from "./api.js"
import { announce, config, dialog, h, toast } from "./dom.js"

export function startTray(button) {
  const list = h(".jobs")
  let states = null
  let shown = ""
  let timer

  async function poll() {
    const jobs = await call("jobs").then((reply) => reply.jobs, () => null)
    const running = jobs?.filter((job) => job.state === "running") ?? []
    clearTimeout(timer)
    timer = setTimeout(poll, running.length ? 500 : 2500)
    if (!jobs || shown === (shown = JSON.stringify(jobs))) return jobs && announce("jobs", jobs)
    for (const job of jobs) {
      if (states && states[job.id] !== job.state && !["running", "prepared"].includes(job.state)) {
        toast(`${job.id} ${job.state}. ${job.message}`, job.state === "finished" || job.state === "cancelled" ? "note" : "error")
      }
    }
    states = Object.fromEntries(jobs.map((job) => [job.id, job.state]))
    button.replaceChildren(...(running.length ? [h("span", running[0].stage), bar(running[0])] : ["Jobs"]))
    showJobs(list, jobs)
    announce("jobs", jobs)
  }

  button.hidden = false
  button.onclick = () => dialog(h("h2", "Jobs"), list)
  window.addEventListener("fee-poll", poll)
}

function bar({ done, total }) {
  return h("progress", total ? { max: total, value: done } : {})
}

/** Rows are kept while a job's state holds, so that a button is never replaced in the middle of a click. */
export function showJobs(list, jobs) {
  const rows = jobs.map((job) => {
    const key = `${job.id} ${job.state}`
    const row = [...list.children].find((old) => old.dataset.key === key) ?? jobRow(job, key)
    row.lastChild.replaceChildren(...(job.state === "running" ? [bar(job), job.stage] : [job.message]))
    return row
  })
  if (rows.length !== list.children.length || rows.some((row, index) => row !== list.children[index])) list.replaceChildren(...rows)
}

function jobRow(job, key) {
  const act = (action) => () => call(`jobs/${job.id}/${action}`, { body: {} }).then(() => announce("poll"), (error) => toast(error.message))
  const log = async () => dialog(h("h2", job.id), h("pre", (await call(`jobs/${job.id}/log`)).log || "The log is empty."))
  return h(
    ".job",
    { "data-key": key, "data-state": job.state },
    h(
      ".row",
      h("b", job.id),
      h(`span.state.${job.state}`, job.state),
      h("span.gap"),
      h("button.small", { onclick: log }, "Log"),
      config.owner && job.state === "running" && h("button.small", { onclick: act("cancel") }, "Cancel"),
      config.owner && !["running", "finished"].includes(job.state) && h("button.small", { onclick: act("resume") }, "Resume"),
    ),
    h(".faint"),
  )
}
