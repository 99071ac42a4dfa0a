// Requests to the server. Addresses are relative, so tunnels and path prefixes work.

const query = new URLSearchParams(location.search)
export const token = query.get("token")

/** `status` is 0 where the server could not be reached. */
export class Failure extends Error {
  constructor(message, status) {
    super(message)
    this.status = status
  }
}

export async function request(path, { parameters, body, patience = 15000 } = {}) {
  const options = { headers: { "X-Fee-Token": token }, signal: AbortSignal.timeout(patience) }
  if (body) Object.assign(options, { method: "POST", body: JSON.stringify(body) })
  const address = `api/${path}${parameters ? `?${new URLSearchParams(parameters)}` : ""}`
  let reply, content
  try {
    reply = await fetch(address, options)
    content = await reply.arrayBuffer()
  } catch {
    throw new Failure("The server cannot be reached.", 0)
  }
  if (reply.ok) return content
  const text = new TextDecoder().decode(content)
  if (text.startsWith("{")) throw new Failure(JSON.parse(text).error, reply.status)
  throw reply.status === 403 ? new Failure("This link is no longer valid.", 403) : new Failure("The server cannot be reached.", 0)
}

export async function call(path, options) {
  return JSON.parse(new TextDecoder().decode(await request(path, options)))
}
