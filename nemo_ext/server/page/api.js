// The server. URLs are relative, so that a proxy may put it under a path.

let key = "";

export function useKey(value) {
  key = value;
}

export class Refusal extends Error {
  constructor({ message, code }) {
    super(message);
    this.code = code;
  }
}

export const UNREACHABLE = "The server cannot be reached. Check that it is running.";

export async function request(path, options = {}) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => null); // a proxy's errors are not ours
  throw new Refusal(body?.error ?? { message: `The server answered ${response.status}.` });
}

export function openSocket(path, query) {
  const url = new URL(`${path}?${new URLSearchParams(query)}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  // encodeURIComponent leaves brackets, which a subprotocol may not hold.
  const encoded = encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");
  return new WebSocket(url, key ? ["kikitori", `key.${encoded}`] : []);
}
