// Groups, other people's chats and further agents have other keys. Heartbeats and timed jobs have other triggers.
const isOwners = ({ sessionKey, trigger = "user", senderIsOwner = true }) =>
  sessionKey === "agent:main:main" && trigger === "user" && senderIsOwner;

// OpenClaw keeps its own workspace in Git, but that is no project.
const fieldsOf = ({ sessionId, sessionKey, workspaceDir = "" }) => ({
  session_id: sessionId ?? sessionKey,
  cwd: /\/\.openclaw[^/]*\/workspace/.test(workspaceDir) ? "" : workspaceDir,
});

export default {
  id: "remefs",
  name: "remefs",
  register(api) {
    const sessions = new Map();

    api.on("before_prompt_build", async ({ prompt }, context) => {
      if (!isOwners(context)) return;
      const fields = fieldsOf(context);
      const session = sessions.get(fields.session_id) ?? {};
      sessions.set(fields.session_id, session);
      session.standing ||= await hook("start", { ...fields, source: session.source });
      return { appendSystemContext: session.standing, prependContext: await hook("prompt", { ...fields, prompt }) };
    });

    api.on("agent_end", async ({ messages }, context) => {
      if (isOwners(context)) await hook("record", { ...fieldsOf(context), messages });
    });

    api.on("before_compaction", (_, { sessionId }) => {
      if (sessions.has(sessionId)) sessions.set(sessionId, { source: "compact" });
    });

    api.on("session_end", ({ sessionId }) => void sessions.delete(sessionId));
  },
};
