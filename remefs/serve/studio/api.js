// The way to the server, and what this tab may do there.

export const session = { vault: "", space: "", access: { folders: [], write: false } };

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(path, body) {
  const token = sessionStorage.getItem("token") ?? "";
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

/** Where an operation is, for the vault and the space that are shown. */
export function address(operation, space = session.space) {
  const vault = session.vault && `/vaults/${encodeURIComponent(session.vault)}`;
  return `${vault}/v1/${operation}${space && `?${new URLSearchParams({ space })}`}`;
}

export const call = (operation, given = {}) => request(address(operation), given);
