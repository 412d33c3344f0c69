// Written by `gitmem install opencode`. It hands OpenCode's callbacks to `gitmem hook` and applies the answer.
import { execFile } from "node:child_process"

const launch = {"program": "gitmem", "env": {}}

function run(name, payload) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...launch.env }, timeout: 10000 }
    const child = execFile(launch.program, ["hook", "opencode", name], options, (_error, stdout) => resolve(stdout))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
}

export const Gitmem = async ({ directory }) => {
  const parents = new Map() // a subagent's session -> the session that started it
  const answers = new Map() // session -> the last thing its agent said
  const open = new Set()
  let queue = Promise.resolve()

  // OpenCode does not wait for `event`, so calls queue to keep their order. Any failure is an empty answer.
  function hook(name, session, payload) {
    const whole = { ...payload, directory, parent: parents.get(session) }
    return (queue = queue.then(() => run(name, whole)).then(JSON.parse).catch(() => ({})))
  }

  return {
    "chat.message": async (input, output) => {
      open.add(input.sessionID)
      answers.delete(input.sessionID)
      const { context } = await hook("chat.message", input.sessionID, { input, output })
      const last = output.parts.at(-1)
      if (!context || !last) return
      const { sessionID, messageID } = last
      output.parts.push({ id: `${last.id}-gitmem`, sessionID, messageID, type: "text", text: context, synthetic: true })
    },
    "tool.execute.before": async (input, output) => {
      const { refusal } = await hook("tool.execute.before", input.sessionID, { input, output })
      if (refusal) throw new Error(refusal)
    },
    "tool.execute.after": async (input, output) => {
      const { context } = await hook("tool.execute.after", input.sessionID, { input, output })
      if (context && Array.isArray(output.content)) output.content.push({ type: "text", text: context })
      else if (context) output.output += `\n\n${context}`
    },
    "experimental.text.complete": async (input, output) => {
      answers.set(input.sessionID, output.text)
    },
    "experimental.session.compacting": async (input) => {
      await hook("experimental.session.compacting", input.sessionID, { input })
    },
    event: async ({ event }) => {
      const { sessionID, info, part } = event.properties ?? {}
      if (event.type === "session.created" && info.parentID) {
        parents.set(sessionID, parents.get(info.parentID) ?? info.parentID)
      } else if (["session.created", "session.idle", "session.compacted"].includes(event.type)) {
        hook(event.type, sessionID, { ...event, answer: answers.get(sessionID) })
        answers.delete(sessionID)
      } else if (event.type === "message.part.updated" && part.state?.status === "error") {
        const input = { tool: part.tool, sessionID: part.sessionID, callID: part.callID, args: part.state.input }
        hook("tool.error", part.sessionID, { input, error: part.state.error })
      }
    },
    dispose: async () => {
      for (const sessionID of open) if (!parents.has(sessionID)) hook("dispose", sessionID, { input: { sessionID } })
      await queue
    },
  }
}
