// The way to the server, and what this tab may do there.

export const session = { vault: "", space: "", access: { folders: [], write: false } };

/** The server's advice is for commands too. A last clause that names a flag or a mount's option is of no use here. */
const FLAGS = /(?:; |, (?=or |as by ))(?:(?!; |, or ).)*(?:[ `]--[a-z]|[ `]-o |\bonly=)(?!\S*\.\w).*$/;

export class Refusal extends Error {
  constructor(message, status) {
    super(message.replace(FLAGS, ""));
    this.status = status;
  }
}

export async function send(token, path, body) {
  if (!/^[!-~]+$/.test(token)) throw new Refusal("A token is needed.", 401);
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  } catch {
    throw new Refusal("The server does not answer. Is remefs serve still running?", 0);
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Refusal(answer.error ?? `The server answered ${response.status}.`, response.status);
  return answer;
}

/** If the server no longer knows the token, the person may give another, and the request goes again. */
export async function request(path, body) {
  const attempt = () => send(sessionStorage.getItem("token") ?? "", path, body);
  try {
    return await attempt();
  } catch (error) {
    if (error.status === 401 && (await session.renew())) return attempt();
    throw error;
  }
}

/** Where an operation is, for the vault and the space that are shown. */
export function address(operation, space = session.space) {
  const vault = session.vault && `/vaults/${encodeURIComponent(session.vault)}`;
  return `${vault}/v1/${operation}${space && `?${new URLSearchParams({ space })}`}`;
}

export const call = (operation, given = {}) => request(address(operation), given);
