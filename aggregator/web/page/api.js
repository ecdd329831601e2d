// Requests to the aggregator. The token lasts as long as the tab, and is never part of an address.

const TOKEN_KEY = "edgetop.token";

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error @param {number[]} statuses */
export const hasStatus = (error, ...statuses) => error instanceof ApiError && statuses.includes(error.status);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
}

/** @param {string} route @param {Record<string, string | number>} parameters @param {AbortSignal} [signal] */
export async function request(route, parameters, signal) {
  const query = Object.entries(parameters).flatMap(([name, value]) =>
    value === "" ? [] : [[name, `${value}`]],
  );
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}` } : undefined;
  const response = await fetch(`api/v1/${route}?${new URLSearchParams(query)}`, { headers, signal }).catch(
    () => {
      signal?.throwIfAborted();
      throw new ApiError(0, "The aggregator does not answer.");
    },
  );
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(response.status, body.error ?? `The aggregator answered ${response.status}.`);
}

/**
 * @param {string} route @param {Record<string, string | number>} parameters @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function get(route, parameters = {}, signal) {
  const answer = await (await request(route, parameters, signal)).json();
  signal?.throwIfAborted();
  return answer;
}
