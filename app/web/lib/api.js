// A client of the public HTTP API. Addresses are relative, so the page works under a proxy's prefix.

export class ApiError extends Error {
  constructor(status, problem) {
    super(problem?.detail ?? `The service answered ${status}.`);
    this.status = status;
    this.code = problem?.code;
  }
}

const unreachable = () => new ApiError(0, { detail: "The service cannot be reached." });

/** A template tag: path`datasets/${name}` escapes the name. */
export const path = (parts, ...names) => String.raw(parts, ...names.map(encodeURIComponent));

/** A query string, with its "?", of the values that are set. */
export function queryString(values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));
  return query.size ? `?${query}` : "";
}

export const address = (route, query) => new URL(`v1/${route}${queryString(query)}`, document.baseURI).href;

export function createApi(key) {
  const authorization = key ? { Authorization: `Bearer ${key}` } : {};

  async function request(route, { method = "GET", query, json, body, signal } = {}) {
    const response = await fetch(address(route, query), {
      method,
      signal,
      body: json ? JSON.stringify(json) : body,
      headers: json ? { ...authorization, "Content-Type": "application/json" } : authorization,
    }).catch(() => Promise.reject(unreachable()));
    if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
    return response;
  }

  const blob = async (route, options) => (await request(route, options)).blob();

  return {
    request,
    blob,
    json: async (route, options) => (await request(route, options)).json(),

    /** A link cannot carry the key, so the file is fetched first. */
    async download(route, query, name) {
      const href = URL.createObjectURL(await blob(route, { query }));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },

    /** Posts a form and reports the share sent, which fetch cannot. */
    upload: (route, query, form, onProgress) =>
      new Promise((resolve, reject) => {
        const call = new XMLHttpRequest();
        call.open("POST", address(route, query));
        if (key) call.setRequestHeader("Authorization", authorization.Authorization);
        call.responseType = "json";
        call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
        call.onerror = () => reject(unreachable());
        call.onload = () =>
          call.status < 400 ? resolve(call.response) : reject(new ApiError(call.status, call.response));
        call.send(form);
      }),
  };
}
