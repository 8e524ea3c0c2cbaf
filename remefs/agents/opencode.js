export const Remefs = async ({ client, directory }) => {
  // Messages are gathered as they come, since `opencode run` closes its server as soon as a session is idle.
  const sessions = new Map();
  let recording = Promise.resolve();

  function record(id) {
    const turn = sessions.get(id).turn;
    const messages = [...turn.values()]
      .map(({ info, parts }) => ({ info, parts: [...parts.values()] }))
      .filter(({ info, parts }) => info && parts.length);
    turn.clear();
    if (messages.length) recording = recording.then(() => hook("record", { session_id: id, cwd: directory, messages }));
    return recording;
  }

  return {
    async config(config) {
      config.mcp = { remefs: { type: "local", command: remefs.mcp, timeout: 60000 }, ...config.mcp };
    },

    async "chat.message"({ sessionID: id }, { message, parts }) {
      if (!sessions.has(id)) {
        // In a subagent's session, the "user" is another agent.
        if ((await client.session.get({ path: { id } })).data?.parentID) return;
        sessions.set(id, { turn: new Map(), source: "startup" });
      }
      const session = sessions.get(id);
      const fields = { session_id: id, cwd: directory, source: session.source };
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const start = session.source ? await hook("start", fields) : "";
      session.source = "";
      const text = `${start}\n${await hook("prompt", { ...fields, prompt: prompt.join("\n") })}`.trim();
      if (!text || !parts.length) return;
      parts.push({ id: `${parts.at(-1).id}r`, sessionID: id, messageID: message.id, type: "text", text, synthetic: true });
    },

    async event({ event: { type, properties } }) {
      const { info, part } = properties ?? {};
      const id = properties?.sessionID ?? (info ?? part)?.sessionID;
      const session = sessions.get(id);
      if (!session) return;
      const message = (key) => session.turn.get(key) ?? session.turn.set(key, { parts: new Map() }).get(key);
      if (type === "message.updated") message(info.id).info = info;
      if (type === "message.part.updated" && part.type !== "file") message(part.messageID).parts.set(part.id, part);
      if (type === "session.compacted") session.source = "compact";
      if (type === "session.idle") await record(id);
    },

    async dispose() {
      await Promise.all([...sessions.keys()].map(record));
    },
  };
};
