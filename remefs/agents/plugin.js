import { execFile } from "node:child_process";

// Resolves to what the hook recalls. It never fails, since memory must not stop the agent.
function hook(name, fields) {
  if (process.env.REMEFS_CHAT_CALL) return Promise.resolve("");
  return new Promise((resolve) => {
    const [program, ...words] = remefs.hook;
    const child = execFile(program, words, { timeout: 10000 }, (error, text) => resolve(error ? "" : text.trim()));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: name, ...fields }));
  }).catch(() => "");
}
