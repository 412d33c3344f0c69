// Written by `gitmem install opencode`. It hands OpenCode's callbacks to `gitmem hook` and applies the answer.
// OpenCode 1 calls `server`. OpenCode 2 calls `setup`, which sends the same payloads.
import { execFile } from "node:child_process"

const launch = {"program": "gitmem", "env": {}}

function run(name, payload) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...launch.env }, timeout: 10000, windowsHide: true }
    const child = execFile(launch.program, ["hook", "opencode", name], options, (_error, stdout) => resolve(stdout))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
}

function connect(directory, toast) {
  const parents = new Map() // a subagent's session -> the session that started it
  const answers = new Map() // session -> the last thing its agent said
  const titles = new Map()
  const open = new Set()
  const common = { directory, toasts: Boolean(toast), scripted: process.argv[2] === "run" }
  let queue = Promise.resolve()

  // OpenCode does not wait for events, so calls queue to keep their order. Any failure is an empty answer.
  async function hook(name, input, payload) {
    const { sessionID } = input
    const whole = { ...payload, ...common, input, parent: parents.get(sessionID), title: titles.get(sessionID) }
    const answer = await (queue = queue.then(() => run(name, whole)).then(JSON.parse).catch(() => ({})))
    if (answer.notice) toast(answer.notice).catch(() => {})
    if (answer.refusal) throw new Error(answer.refusal)
    return answer.context
  }

  return {
    hook,
    open,
    answers,
    titles,
    adopt: (sessionID, parentID) => parents.set(sessionID, parents.get(parentID) ?? parentID),
    finish(name, sessionID) {
      const answer = answers.get(sessionID)
      answers.delete(sessionID)
      return hook(name, { sessionID }, { answer })
    },
    async dispose() {
      for (const sessionID of open) hook("dispose", { sessionID })
      await queue
    },
  }
}

async function server({ directory, client }) {
  const gitmem = connect(directory, (message) => client.tui.showToast({ body: { message, variant: "info" } }))
  return {
    "chat.message": async (input, output) => {
      gitmem.open.add(input.sessionID)
      gitmem.answers.delete(input.sessionID)
      const context = await gitmem.hook("chat.message", input, { output })
      const last = output.parts.at(-1)
      if (!context || !last) return
      const { sessionID, messageID } = last
      output.parts.push({ id: `${last.id}-gitmem`, sessionID, messageID, type: "text", text: context, synthetic: true })
    },
    "tool.execute.before": (input, output) => gitmem.hook("tool.execute.before", input, { output }),
    "tool.execute.after": async (input, output) => {
      const context = await gitmem.hook("tool.execute.after", input, { output })
      if (context && Array.isArray(output.content)) output.content.push({ type: "text", text: context })
      else if (context) output.output += `\n\n${context}`
    },
    "experimental.text.complete": async (input, output) => gitmem.answers.set(input.sessionID, output.text),
    "experimental.session.compacting": (input) => gitmem.hook("experimental.session.compacting", input),
    event: async ({ event }) => {
      const { sessionID, info, part } = event.properties ?? {}
      if (event.type === "session.created" && info.parentID) {
        gitmem.adopt(sessionID, info.parentID)
      } else if (["session.created", "session.idle", "session.compacted"].includes(event.type)) {
        gitmem.finish(event.type, sessionID)
      } else if (event.type === "session.updated" && !info.title.startsWith("New session - ")) {
        gitmem.titles.set(info.id, info.title)
      } else if (event.type === "message.part.updated" && part.state?.status === "error") {
        const input = { tool: part.tool, sessionID: part.sessionID, callID: part.callID, args: part.state.input }
        gitmem.hook("tool.error", input, { error: part.state.error })
      }
    },
    dispose: gitmem.dispose,
  }
}

async function setup({ location, session, tool, event }) {
  if (!tool?.hook) return // Late releases of OpenCode 1 call this too, with less.
  const gitmem = connect(location.directory)
  const call = ({ tool, sessionID, id, input }) => ({ tool, sessionID, callID: id, args: input })
  const working = new Set()
  const endTurn = async ({ sessionID }) => working.delete(sessionID) && gitmem.finish("session.idle", sessionID)

  await session.hook("prompt", async ({ sessionID, prompt }) => {
    if (!gitmem.open.has(sessionID)) {
      gitmem.open.add(sessionID)
      const { parentID } = await session.get({ sessionID })
      if (parentID) gitmem.adopt(sessionID, parentID)
      else gitmem.hook("session.created", { sessionID })
    }
    const output = { parts: [{ type: "text", text: prompt.text }] }
    const text = await gitmem.hook("chat.message", { sessionID }, { output })
    if (text) await session.synthetic({ sessionID, text, resume: false })
  })
  // OpenCode waits for this, but may exit before the event that ends a turn has been handled.
  await session.hook("experimental.idle", endTurn)
  await tool.hook("execute.before", (started) => gitmem.hook("tool.execute.before", call(started)))
  await tool.hook("execute.after", async (done) => {
    if (done.status === "error") {
      return gitmem.hook("tool.error", call(done), { error: done.error.message, feedback: done.error.error?.feedback })
    }
    const { content, metadata } = done.result
    const text = await gitmem.hook("tool.execute.after", call(done), { output: { content, metadata } })
    if (text) done.result = { ...done.result, content: [...content, { type: "text", text }] }
  })

  async function listen() {
    for await (const { type, data } of event.subscribe()) {
      const sessionID = data?.sessionID
      if (!gitmem.open.has(sessionID)) continue // One server runs the sessions of every project.
      if (/^session\.(text|compaction)\.ended$/.test(type)) gitmem.answers.set(sessionID, data.text)
      if (type === "session.compaction.ended") gitmem.finish("session.compacted", sessionID)
      if (type === "session.renamed") gitmem.titles.set(sessionID, data.title)
      if (type === "session.execution.started") working.add(sessionID)
      if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) endTurn(data)
    }
  }
  listen().catch(() => {})
  return gitmem.dispose
}

export default { id: "gitmem", server, setup }
